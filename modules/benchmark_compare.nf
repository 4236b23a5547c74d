// The benchmark's arms, compared.
process BENCHMARK_COMPARE {
    input:
    tuple val(code), path('plan'), path(shards)

    output:
    path 'benchmark_compare', emit: folder

    script:
    """
    bloodsig-step benchmark-compare ${shards} --plan plan --out benchmark_compare
    """

    stub:
    """
    mkdir benchmark_compare
    """
}
