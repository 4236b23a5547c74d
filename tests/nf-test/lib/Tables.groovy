import groovy.json.JsonSlurper

/** Reads a step's tables, through pandas, as lists of rows. */
class Tables {
    private static final String READ = '''
import sys, pandas as pd
path = sys.argv[1]
print((pd.read_table(path) if path.endswith(".tsv") else pd.read_parquet(path)).to_json(orient="records"))
'''

    static List read(String path) {
        def reader = ['python3', '-c', READ, path].execute()
        def json = reader.text
        assert reader.waitFor() == 0: reader.err.text
        return new JsonSlurper().parseText(json) as List
    }

    /** The rows of a result table that have these values. */
    static List rows(Map values = [:], Object folder, String table) {
        def plain = new File("${folder}/tables/${table}.tsv")
        return read(plain.exists() ? plain.path : "${folder}/tables/${table}.parquet").findAll { row ->
            values.every { column, value -> row[column] == value }
        }
    }

    /** A model's R2, under one kind of estimate. */
    static double r2(Object folder, String estimate, String model = 'stability') {
        def found = rows(folder, 'performance', model: model, estimate: estimate, metric: 'r2')
        assert found.size() == 1
        return found[0].value
    }
}
