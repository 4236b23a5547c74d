// One shard of the benchmark.
process BENCHMARK_EVALUATE {
    tag "${shard}"
    label 'shard'

    input:
    tuple val(code), path('plan'), path(cohorts), val(shard)

    output:
    path "shard.${shard}", emit: folder

    script:
    """
    bloodsig-step benchmark-evaluate ${cohorts} --plan plan --shard ${shard} --jobs ${task.cpus} \\
        --out shard.${shard}
    """

    stub:
    """
    mkdir shard.${shard}
    """
}
