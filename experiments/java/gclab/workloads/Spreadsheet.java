package gclab.workloads;

import java.io.File;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** Runs a spreadsheet written in JavaScript on Rhino, which compiles it to classes. */
public final class Spreadsheet extends Application {
    @Override
    long iterate(File folder) throws Exception {
        Context context = Context.enter();
        try {
            context.setLanguageVersion(Context.VERSION_ES6);
            Scriptable scope = context.initSafeStandardObjects();
            context.evaluateString(scope, resource("spreadsheet.js"), "spreadsheet.js", 1, null);
            // JavaScript's numbers cannot hold every seed.
            int seed = new Dice(number("seed")).below(Integer.MAX_VALUE);
            Object[] arguments = {seed, count("scale") == 0 ? 10 : 170, sized(1, 5)};
            Function main = (Function) scope.get("main", scope);
            return checksum(Context.toString(main.call(context, scope, scope, arguments)));
        } finally {
            Context.exit();
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Spreadsheet().start(arguments);
    }
}
