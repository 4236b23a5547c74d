// A file for each task, with its settings and its inputs' checksums.
// Nextflow alone would miss a file that was edited inside a folder.
process OUTLINE {
    label 'head'
    cache false

    input:
    tuple path('study.json'), path('inputs/?/*')
    val shards

    output:
    path 'outline', emit: tasks

    script:
    """
    bloodsig-step outline study.json --inputs inputs ${shards ? '--shards ' + shards : ''} --out outline
    """

    stub:
    """
    bloodsig-step outline study.json --out outline
    """
}
