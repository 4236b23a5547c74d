include { BENCHMARK } from './benchmark'
include { COHORTS } from './cohorts'
include { DISCOVERY } from './discovery'
include { byName ; namesOf } from './folders'
include { BENCHMARK_PLAN } from '../modules/benchmark_plan'
include { OVERLAP } from '../modules/overlap'
include { PLAN } from '../modules/plan'
include { PUBLISH } from '../modules/publish'
include { REPORT } from '../modules/report'
include { WITHDRAW } from '../modules/withdraw'

workflow BLOODSIG {
    take:
    study_file // or false, for the simulated study
    cache
    shards // 0 leaves the count to the plan
    outdir

    main:
    COHORTS(study_file, cache)
    study = COHORTS.out.study

    discovery = study.filter { s -> s.discovery }
    benchmark = study.filter { s -> s.benchmark }

    OVERLAP(study.map { s -> tuple(s.code.overlap, namesOf(s.cohorts.values()), s.cohorts.values().toList()) })
    PLAN(discovery.map { s -> tuple(s.code.plan, s.discovery.settings, s.seed, shards, s.discovery.cohort) })
    BENCHMARK_PLAN(
        benchmark.map { s ->
            tuple(s.code.benchmark, s.benchmark.settings, s.seed, shards, s.benchmark.cohorts, s.benchmark.inputs)
        }
    )
    early = OVERLAP.out.mix(PLAN.out, BENCHMARK_PLAN.out)

    // The long work waits until every cohort has been read and every plan made.
    WITHDRAW(early.count().map { _count -> outdir })
    DISCOVERY(discovery.combine(PLAN.out).combine(WITHDRAW.out).map { s, plan, _done -> s + [plan: plan] })
    BENCHMARK(benchmark.combine(BENCHMARK_PLAN.out).combine(WITHDRAW.out).map { s, plan, _done -> s + [plan: plan] })

    results = byName(early.mix(COHORTS.out.prepared, DISCOVERY.out, BENCHMARK.out))
    REPORT(
        study.combine(results).map { s, done ->
            tuple(s.code.report, s.study, s.checksums, s.report.results.collect { name -> done[name] }, s.report.inputs)
        }
    )
    PUBLISH(REPORT.out.map { report -> tuple(report, outdir) })

    emit:
    PUBLISH.out.verdict
}
