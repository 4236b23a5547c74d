import groovy.json.JsonOutput
import groovy.json.JsonSlurper

/** One run of the small simulated study, made on first use. Its folders are the modules' inputs. */
class Upstream {
    static final List SHARDS = ['shard.0', 'shard.1']
    private static File launched

    /** A step's output, or a file within it, as Nextflow code. */
    static String path(String name) {
        return "file('${find(name)}')"
    }

    static String paths(List names) {
        return "[${names.collect { name -> path(name) }.join(', ')}]"
    }

    static String shards(String holding) {
        return "[${SHARDS.collect { name -> "file('${find(name, holding)}')" }.join(', ')}]"
    }

    /** The name of a per-cohort step's output. */
    static String of(String step, String cohort) {
        return "${step}.${id(cohort)}"
    }

    static String cohort(String name) {
        return path(of('prepare', name))
    }

    static String id(String cohort) {
        return outline().cohorts*.id.find { id -> id ==~ /${cohort}_\p{XDigit}+/ }
    }

    static Map outline() {
        return new JsonSlurper().parse(find('resolved/outline.json')) as Map
    }

    /** The simulated files behind some of the outline's sources. */
    static String inputs(List numbers) {
        return paths(numbers.collect { number -> "simulated/${outline().sources[number].name}" })
    }

    /** The resolved study, changed. */
    static String study(Closure change) {
        def study = new JsonSlurper().parse(find('resolved/study.json'))
        change(study)
        def changed = File.createTempFile('study', '.json', launch())
        changed.text = JsonOutput.toJson(study)
        return "file('${changed}')"
    }

    /** The planted features, and their true coefficients. */
    static Map planted() {
        return Tables.read(find('simulated/truth/genes.tsv').path).collectEntries { gene -> [gene.feature, gene.coefficient] }
    }

    static File results() {
        return new File(launch(), 'results')
    }

    static File find(String name, String holding = '') {
        def tasks = new File(launch(), 'work').listFiles().collectMany { group -> group.listFiles() as List }
        return tasks.collect { task -> new File(task, name).canonicalFile }.find { found ->
            // A task's input can be a link of this name to another step's output.
            found.exists() && found.path.endsWith("/${name}") && (!holding || found.list().any { entry -> entry.startsWith(holding) })
        }
    }

    private static synchronized File launch() {
        if (launched == null) {
            def folder = new File('.nf-test/upstream').absoluteFile
            folder.deleteDir()
            folder.mkdirs()
            def command = ['nextflow', 'run', new File('').absolutePath, '-profile', 'test', '--shards', '2']
            def run = new ProcessBuilder(command).directory(folder).redirectErrorStream(true).start()
            def output = run.text
            assert run.waitFor() == 0: output
            launched = folder
        }
        return launched
    }
}
