// The final signatures.
process FIT {
    label 'large'

    input:
    tuple val(code), path('study.json'), path('plan'), path('cohort'), path('summary'), path('cells')

    output:
    path 'fit', emit: folder

    script:
    """
    bloodsig-step fit --study study.json --plan plan --cohort cohort --summary summary --cells cells --out fit
    """

    stub:
    """
    mkdir fit
    """
}
