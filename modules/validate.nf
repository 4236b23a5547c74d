// The locked signatures, applied to one other cohort.
process VALIDATE {
    tag "${id}"

    input:
    tuple val(code), val(id), path('study.json'), path('cohort'), path('discovery'), path('fit')

    output:
    path "validate.${id}", emit: folder

    script:
    """
    bloodsig-step validate --study study.json --cohort cohort --discovery discovery --fit fit \\
        --out validate.${id}
    """

    stub:
    """
    mkdir validate.${id}
    """
}
