// Performance, intervals and p-values, from all the shards.
process SUMMARISE {
    label 'large'

    input:
    tuple val(code), path('plan'), path('cohort'), path(shards)

    output:
    path 'summarise', emit: folder

    script:
    """
    bloodsig-step summarise ${shards} --plan plan --cohort cohort --out summarise
    """

    stub:
    """
    mkdir summarise
    """
}
