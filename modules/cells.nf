// Whether the mix of cell types explains the signal.
process CELLS {
    label 'large'

    input:
    tuple val(code), path('plan'), path('cohort'), path('summary'), val(names), path(others)

    output:
    path 'cells', emit: folder

    script:
    """
    bloodsig-step cells ${names.join(' ')} --plan plan --cohort cohort --summary summary --out cells
    """

    stub:
    """
    mkdir cells
    """
}
