// One shard of the folds and permutations.
process EVALUATE {
    tag "${shard}"
    label 'shard'

    input:
    tuple val(code), path('plan'), path('cohort'), val(shard)

    output:
    path "shard.${shard}", emit: folder

    script:
    """
    bloodsig-step evaluate --plan plan --cohort cohort --shard ${shard} --jobs ${task.cpus} --out shard.${shard}
    """

    stub:
    """
    mkdir shard.${shard}
    """
}
