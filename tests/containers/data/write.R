# Writes the R files in this folder: Rscript write.R
# Each holds the same made-up counts: gene i in sample j has 10 * i + j reads.
suppressMessages({library(Biobase); library(SummarizedExperiment); library(edgeR); library(Matrix)})

genes <- c("GBP5", "DUSP3", "KLF2")
ids <- c("101-A", "102-A", "103-A", "104-A")
counts <- outer(10L * 1:3, 1:4, "+")
dimnames(counts) <- list(genes, ids)
people <- data.frame(
  status = factor(c("TB", "control", "TB", NA), c("control", "TB")),
  age = c(31.5, NA, 40, 52),
  visits = c(1L, 2L, NA, 4L),
  smoker = c(TRUE, FALSE, NA, TRUE),
  site = c("Malm\u00f6", iconv("Malm\u00f6", "UTF-8", "latin1"), NA, "Cape Town"),
  drawn = as.Date(c("2020-03-01", NA, "2021-12-31", "2020-03-01")),
  row.names = ids
)
about <- data.frame(SYMBOL = genes, ENTREZID = c(115362L, 1845L, 10365L), row.names = genes)

saveRDS(ExpressionSet(counts + 0, AnnotatedDataFrame(people), AnnotatedDataFrame(about), annotation = "GPL570"),
        "expression_set.rds")
saveRDS(SummarizedExperiment(list(counts = counts, halves = counts / 2), rowData = about, colData = people),
        "two_assays.rds", compress = "xz")
ranges <- GRanges("chr1", IRanges(1:3, width = 9), SYMBOL = genes, ENTREZID = about$ENTREZID)
ranged <- SummarizedExperiment(list(counts), rowRanges = setNames(ranges, genes), colData = people)
saveRDS(ranged, "ranged.rds", compress = "bzip2")
saveRDS(SummarizedExperiment(list(counts = Matrix(counts, sparse = TRUE)), rowData = about, colData = people),
        "sparse.rds")
saveRDS(DGEList(counts, samples = people, genes = about), "dge_list.rds")
if (requireNamespace("DESeq2", quietly = TRUE)) {
  dds <- DESeq2::DESeqDataSet(SummarizedExperiment(list(counts = counts, mu = counts / 2), rowData = about,
                                                   colData = people), ~1)
  saveRDS(dds, "deseq.rds", compress = "xz")
}

saveRDS(counts, "matrix.rds", version = 2)
saveRDS(t(counts), "samples_in_rows.rds", ascii = TRUE)
saveRDS(as.data.frame(counts), "data_frame.rds", compress = FALSE)
saveRDS(data.frame(gene = factor(genes), counts, row.names = NULL, check.names = FALSE), "id_column.rds")
saveRDS(people, "people.rds")
gap <- counts
gap[1, 2] <- NA
saveRDS(gap, "gap.rds")
saveRDS(unname(counts), "no_names.rds")

trap <- compiler::cmpfun(function() stop("This is never run."))
saveRDS(trap, "function.rds")
save(counts, trap, file = "one_table.RData")
save(counts, people, ranged, file = "several.rda")
saveRDS(new("EList", list(E = counts + 0, targets = people, genes = about)), "e_list.rds")
saveRDS(list(series = readRDS("expression_set.rds")), "in_a_list.rds")
ranged@assays <- new("ShallowSimpleListAssays", data = SimpleList(counts = counts))
# Without the class's compiled methods, which are many times the size of the data.
fields <- as.environment(ranged@assays)
attr(ranged@assays, ".xData") <- list2env(mget(".->data", fields), parent = emptyenv())
saveRDS(ranged, "before_2019.rds", compress = "xz", version = 2)
