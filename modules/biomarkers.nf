// The signature against one cohort's biomarkers.
process BIOMARKERS {
    tag "${id}"

    input:
    tuple val(code), val(id), path('study.json'), path('cohort'), path('discovery'), path('summary'),
        path('fit')

    output:
    path "biomarkers.${id}", emit: folder

    script:
    """
    bloodsig-step biomarkers --study study.json --cohort cohort --discovery discovery --summary summary \\
        --fit fit --out biomarkers.${id}
    """

    stub:
    """
    mkdir biomarkers.${id}
    """
}
