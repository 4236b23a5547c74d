// The tables, the signatures, the provenance and the report.
process REPORT {
    input:
    tuple val(code), path('study.json'), path('recorded/inputs.json'), path(results), path('inputs/?/*')

    output:
    path 'report', emit: folder

    script:
    """
    bloodsig-step report recorded ${results} --study study.json --inputs inputs --out report
    """

    stub:
    """
    mkdir report
    """
}
