include { byName ; namesOf ; shardFolders ; shardsOf } from './folders'
include { BIOMARKERS } from '../modules/biomarkers'
include { CELLS } from '../modules/cells'
include { EVALUATE } from '../modules/evaluate'
include { FIT } from '../modules/fit'
include { META } from '../modules/meta'
include { PUBLISHED } from '../modules/published'
include { REPLICATE } from '../modules/replicate'
include { SUMMARISE } from '../modules/summarise'
include { VALIDATE } from '../modules/validate'

workflow DISCOVERY {
    take:
    study // the study's map with its `plan`; empty if it asks for no discovery

    main:
    EVALUATE(study.flatMap { s -> shardsOf(s.plan).collect { shard -> tuple(s.code.evaluate, s.plan, s.discovery.cohort, shard) } })
    SUMMARISE(
        study.combine(byName(EVALUATE.out)).map { s, done ->
            tuple(s.code.summarise, s.plan, s.discovery.cohort, shardFolders(s.plan, done))
        }
    )
    summarised = study.combine(SUMMARISE.out).map { s, summary -> s + [summary: summary] }
    CELLS(
        summarised.map { s ->
            def others = s.cohorts.values().findAll { cohort -> cohort != s.discovery.cohort }
            tuple(s.code.cells, s.plan, s.discovery.cohort, s.summary, namesOf(others), others)
        }
    )
    FIT(summarised.combine(CELLS.out).map { s, cells -> tuple(s.code.fit, s.study, s.plan, s.discovery.cohort, s.summary, cells) })
    fitted = summarised.combine(FIT.out).map { s, fit -> s + [fit: fit] }

    VALIDATE(fitted.flatMap { s -> perCohort(s, 'validate', [s.fit]) })
    REPLICATE(fitted.flatMap { s -> perCohort(s, 'replicate', [s.fit]) })
    BIOMARKERS(fitted.flatMap { s -> perCohort(s, 'biomarkers', [s.summary, s.fit]) })
    PUBLISHED(study.flatMap { s -> perCohort(s, 'published', []) })
    META(
        fitted.combine(byName(REPLICATE.out)).map { s, done ->
            def replications = s.steps.replicate.collect { id -> done['replicate.' + id] }
            tuple(s.code.meta, namesOf(replications), replications)
        }
    )

    emit:
    SUMMARISE.out.mix(CELLS.out, FIT.out, VALIDATE.out, REPLICATE.out, BIOMARKERS.out, PUBLISHED.out, META.out)
}

// The inputs of a step, for each cohort that the outline gives it.
def perCohort(s, step, folders) {
    return s.steps[step].collect { id -> [s.code[step], id, s.study, s.cohorts[id], s.discovery.cohort] + folders }
}
