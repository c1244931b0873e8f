package gclab.workloads;

import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** Runs the JDK's own compiler on generated sources with generics, lambdas and nested classes. */
public final class Compile extends Application {
    private static final String[] CLASSES = {"", "$Kind", "$Node", "$1"};

    @Override
    long iterate(File folder) throws Exception {
        String template = resource("Unit.template");
        int units = sized(2, 40);
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-g", "-cp", folder.getPath(), "-d", folder.getPath()));
        for (int unit = 0; unit < units; unit++) {
            File source = new File(folder, "Unit" + unit + ".java");
            Files.writeString(source.toPath(), template.replace("$N", "" + unit).replace("$PARENT", "" + unit / 2));
            arguments.add(source.getPath());
        }
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        check(javac.run(System.out, System.err, arguments.toArray(new String[0])) == 0, "the sources did not compile");

        long classFiles = 0;
        for (int unit = 0; unit < units; unit++) {
            for (String suffix : CLASSES) {
                classFiles = 31 * classFiles + checksum(Files.readAllBytes(new File(folder, "generated/Unit" + unit + suffix + ".class").toPath()));
            }
        }
        // The class files depend on the JDK's release, so their checksum is no part of the result.
        System.out.println("class files " + Long.toHexString(classFiles));
        return (long) units * CLASSES.length;
    }

    public static void main(String[] arguments) throws Exception {
        new Compile().start(arguments);
    }
}
