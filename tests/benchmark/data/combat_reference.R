# Writes combat_reference.tsv: simulated samples, and what sva::ComBat makes of them with and without covariates.
set.seed(1)
batch <- sample(rep(c("a", "b", "c"), c(4, 8, 12)))
age <- round(rnorm(24, 70, 8))
sex <- sample(c("F", "M"), 24, replace = TRUE)
k <- as.integer(factor(batch))
x <- rnorm(15, 8) + matrix(rnorm(45), 15)[, k] + outer(rnorm(15, 0, 0.03), age) + outer(rnorm(15), sex == "M")
x <- round(x + matrix(rnorm(15 * 24), 15) * matrix(runif(45, 0.3, 2), 15)[, k], 3)
x[5, batch == "a"] <- 7
plain <- sva::ComBat(x, batch)
adjusted <- sva::ComBat(x, batch, mod = model.matrix(~ age + sex))
table <- data.frame(batch, age, sex, x = t(x), plain = round(t(plain), 6), adjusted = round(t(adjusted), 6))
write.table(table, "combat_reference.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
