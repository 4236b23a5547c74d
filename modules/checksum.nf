// The inputs' checksums. Nextflow alone would miss a file that was edited inside a folder.
process CHECKSUM {
    label 'head'
    cache false

    input:
    tuple path('study.json'), path('inputs/?/*')

    output:
    path 'recorded/inputs.json', emit: json

    script:
    """
    bloodsig-step checksum --study study.json --inputs inputs --out recorded
    """

    stub:
    """
    mkdir recorded && echo '{}' > recorded/inputs.json
    """
}
