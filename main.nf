#!/usr/bin/env nextflow

include { BLOODSIG } from './workflows/bloodsig'
include { checkImage ; checkParameters ; downloadCache ; folderAt ; lock ; studyFile ; usage } from './workflows/launch'

workflow {
    if (params.help.toString().toBoolean()) {
        println(usage())
    }
    else {
        checkParameters(params)
        def study_file = studyFile(params.study, params.simulate.toString().toBoolean())
        def shards = (params.shards ?: 0).toString().toInteger()
        checkImage(params.container)
        def outdir = folderAt(params.outdir)
        def held = lock(outdir)

        BLOODSIG(study_file, downloadCache(params.cache), shards, outdir)
        BLOODSIG.out.verdict.subscribe { verdict ->
            held.release()
            log.info(verdict.trim())
        }
    }
}
