// People who are in more than one cohort.
process OVERLAP {
    label 'large'

    input:
    tuple val(code), val(names), path(cohorts)

    output:
    path 'overlap', emit: folder

    script:
    """
    bloodsig-step overlap ${names.join(' ')} --out overlap
    """

    stub:
    """
    mkdir overlap
    """
}
