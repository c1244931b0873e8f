package gclab.workloads;

import java.io.File;
import java.util.Properties;
import org.python.util.PythonInterpreter;

/** Runs a script on Jython, which compiles it to classes as it goes. */
public final class Python extends Application {
    @Override
    long iterate(File folder) throws Exception {
        try (PythonInterpreter python = new PythonInterpreter()) {
            python.set("rounds", sized(1, 6));
            python.set("size", count("scale") == 0 ? 50 : 5000);
            python.set("seed", number("seed"));
            python.exec(resource("graphs.py"));
            return python.get("result").asLong();
        }
    }

    public static void main(String[] arguments) throws Exception {
        // Naming no real provider makes Jython use its pure-Java POSIX layer, and load no JNI library.
        System.setProperty("jnr.ffi.provider", "none");
        Properties settings = new Properties();
        settings.setProperty("python.home", "/usr/share/jython");
        settings.setProperty("python.cachedir.skip", "true");
        settings.setProperty("python.import.site", "false");
        settings.setProperty("python.console.encoding", "UTF-8");
        PythonInterpreter.initialize(System.getProperties(), settings, new String[0]);
        org.python.core.Options.dont_write_bytecode = true;
        new Python().start(arguments);
    }
}
