// The panel's genes, tested in one other cohort.
process REPLICATE {
    tag "${id}"

    input:
    tuple val(code), val(id), path('study.json'), path('cohort'), path('discovery'), path('fit')

    output:
    path "replicate.${id}", emit: folder

    script:
    """
    bloodsig-step replicate --study study.json --cohort cohort --discovery discovery --fit fit \\
        --out replicate.${id}
    """

    stub:
    """
    mkdir replicate.${id}
    """
}
