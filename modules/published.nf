// One cohort, scored with a panel's published coefficients.
process PUBLISHED {
    tag "${id}"

    input:
    tuple val(code), val(id), path('study.json'), path('cohort'), path('discovery')

    output:
    path "published.${id}", emit: folder

    script:
    """
    bloodsig-step published --study study.json --cohort cohort --discovery discovery --out published.${id}
    """

    stub:
    """
    mkdir published.${id}
    """
}
