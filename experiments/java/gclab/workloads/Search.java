package gclab.workloads;

import java.io.File;
import java.io.IOException;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.NIOFSDirectory;

/** Indexes generated text on disk with Lucene, and then searches it. */
public final class Search extends Application {
    private static String word(Dice dice) {
        return "w" + Integer.toString(dice.below(2 << dice.below(15)), 36);
    }

    private static Query term(Dice dice) {
        return new TermQuery(new Term("body", word(dice)));
    }

    /** Adds one thread's documents, and returns the number of their words. */
    private long index(IndexWriter writer, int thread) throws IOException {
        Dice dice = new Dice(number("seed") * THREADS + thread);
        long words = 0;
        for (int id = thread; id < sized(40, 5000); id += THREADS) {
            StringBuilder text = new StringBuilder();
            for (int left = 20 + dice.below(100); left > 0; left--, words++) text.append(word(dice)).append(' ');
            Document document = new Document();
            document.add(new NumericDocValuesField("id", id));
            document.add(new TextField("body", text.toString(), Field.Store.YES));
            writer.addDocument(document);
        }
        return words;
    }

    private static Query query(Dice dice) {
        switch (dice.below(4)) {
            case 0: return term(dice);
            case 1: return new PhraseQuery("body", word(dice), word(dice));
            case 2: return new PrefixQuery(new Term("body", word(dice) + "a"));
            default: return new BooleanQuery.Builder().add(term(dice), Occur.MUST).add(term(dice), Occur.MUST_NOT).build();
        }
    }

    /** Scores and document numbers depend on how the threads interleaved, so hits are sorted by id. */
    private long search(IndexSearcher searcher, int thread) throws IOException {
        Dice dice = new Dice(~(number("seed") * THREADS + thread));
        Sort byId = new Sort(new SortField("id", SortField.Type.LONG));
        long sum = 0;
        for (int left = sized(3, 75); left > 0; left--) {
            Query query = query(dice);
            sum = 31 * sum + searcher.count(query);
            for (ScoreDoc hit : searcher.search(query, 3, byId).scoreDocs) sum += checksum(searcher.doc(hit.doc).get("body"));
        }
        return sum;
    }

    @Override
    long iterate(File folder) throws Exception {
        // This kind of directory does not depend on Lucene's reflective way of unmapping files.
        try (Directory directory = new NIOFSDirectory(folder.toPath())) {
            long words;
            try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()).setRAMBufferSizeMB(4))) {
                words = onThreads(THREADS, thread -> index(writer, thread));
                writer.forceMerge(1);
            }
            try (IndexReader reader = DirectoryReader.open(directory)) {
                check(reader.getSumTotalTermFreq("body") == words, "the index has lost words");
                IndexSearcher searcher = new IndexSearcher(reader);
                return words + onThreads(THREADS, thread -> search(searcher, thread));
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Search().start(arguments);
    }
}
