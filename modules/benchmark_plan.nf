// The cross-cohort benchmark, divided among shards.
process BENCHMARK_PLAN {
    label 'large'

    input:
    tuple val(code), path('settings.json'), val(seed), val(shards), path(cohorts), path('inputs/?/*')

    output:
    path 'benchmark_plan', emit: folder

    script:
    """
    bloodsig-step benchmark-plan ${cohorts} --settings settings.json --seed ${seed} \\
        --inputs inputs ${shards ? '--shards ' + shards : ''} --out benchmark_plan
    """

    stub:
    """
    mkdir benchmark_plan && echo ${shards ?: 2} > benchmark_plan/shards.txt
    """
}
