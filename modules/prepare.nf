// One cohort, read and checked.
process PREPARE {
    tag "${id}"
    label 'large'

    input:
    tuple val(code), val(id), path('job.json'), path('inputs/?/*'), val(checksums)

    output:
    path "prepare.${id}", emit: folder

    script:
    """
    bloodsig-step prepare --job job.json --inputs inputs --out prepare.${id}
    """

    stub:
    """
    mkdir prepare.${id}
    """
}
