package gclab.workloads;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.eclipse.jdt.core.compiler.CharOperation;
import org.eclipse.jdt.internal.compiler.ClassFile;
import org.eclipse.jdt.internal.compiler.Compiler;
import org.eclipse.jdt.internal.compiler.DefaultErrorHandlingPolicies;
import org.eclipse.jdt.internal.compiler.ICompilerRequestor;
import org.eclipse.jdt.internal.compiler.batch.CompilationUnit;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFileReader;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFormatException;
import org.eclipse.jdt.internal.compiler.env.INameEnvironment;
import org.eclipse.jdt.internal.compiler.env.NameEnvironmentAnswer;
import org.eclipse.jdt.internal.compiler.impl.CompilerOptions;
import org.eclipse.jdt.internal.compiler.problem.DefaultProblemFactory;

/** Has Eclipse's compiler build random projects in memory, and runs a part of each to check its classes. */
public final class Build extends Application {
    private static final Map<String, String> OPTIONS = Map.of(
            CompilerOptions.OPTION_Compliance, CompilerOptions.VERSION_1_8,
            CompilerOptions.OPTION_Source, CompilerOptions.VERSION_1_8,
            CompilerOptions.OPTION_TargetPlatform, CompilerOptions.VERSION_1_8);

    /** The running JDK's classes. The compiler's own way to find them knows only the releases before its own. */
    private static final class Library implements INameEnvironment {
        private final Set<String> packages = Object.class.getModule().getPackages();

        @Override
        public NameEnvironmentAnswer findType(char[][] name) {
            String path = new String(CharOperation.concatWith(name, '/')) + ".class";
            try (InputStream in = Object.class.getModule().getResourceAsStream(path)) {
                return in == null ? null : new NameEnvironmentAnswer(ClassFileReader.read(in, path), null);
            } catch (IOException | ClassFormatException failure) {
                throw new IllegalStateException("cannot read the JDK's " + path, failure);
            }
        }

        @Override
        public NameEnvironmentAnswer findType(char[] name, char[][] parent) {
            return findType(CharOperation.arrayConcat(parent, name));
        }

        @Override
        public boolean isPackage(char[][] parent, char[] name) {
            String dotted = new String(CharOperation.concatWith(parent, name, '.'));
            return dotted.equals("java") || packages.contains(dotted);
        }

        @Override
        public void cleanup() {
            // No file stays open.
        }
    }

    /** The class files of a project by their names, in an order that the checksum can rely on. */
    private static Map<String, byte[]> compile(Project project) {
        CompilationUnit[] sources = new CompilationUnit[project.units.size()];
        for (int index = 0; index < sources.length; index++) {
            sources[index] = new CompilationUnit(project.units.get(index).text.toCharArray(), Project.name(index) + ".java", null);
        }
        Map<String, byte[]> classes = new TreeMap<>();
        ICompilerRequestor collect = result -> {
            if (result.hasErrors()) throw new IllegalStateException("a source did not compile: " + result.getErrors()[0]);
            for (ClassFile file : result.getClassFiles()) classes.put(CharOperation.toString(file.getCompoundName()), file.getBytes());
        };
        new Compiler(new Library(), DefaultErrorHandlingPolicies.exitAfterAllProblems(), new CompilerOptions(OPTIONS), collect,
                new DefaultProblemFactory(Locale.ROOT)).compile(sources);
        return classes;
    }

    /** Runs the last class, and with it the chain of those that it calls. */
    private static void test(Project project, Map<String, byte[]> classes, int input) throws ReflectiveOperationException {
        ClassLoader loader = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                byte[] bytes = classes.get(name);
                if (bytes == null) throw new ClassNotFoundException(name);
                return defineClass(name, bytes, 0, bytes.length);
            }
        };
        int last = project.units.size() - 1;
        Object program = loader.loadClass(Project.PACKAGE + "." + Project.name(last)).getConstructor().newInstance();
        int expected = project.units.get(last).meaning.applyAsInt(input);
        check(((IntUnaryOperator) program).applyAsInt(input) == expected, "the compiled program computes the wrong number");
    }

    @Override
    long iterate(File folder) throws Exception {
        Dice dice = new Dice(number("seed"));
        long sum = 0;
        for (int left = sized(1, 3); left > 0; left--) {
            Project project = new Project(dice, count("scale") == 0 ? 3 : 110);
            Map<String, byte[]> classes = compile(project);
            test(project, classes, dice.below(1_000_000));
            for (byte[] bytes : classes.values()) sum = 31 * sum + checksum(bytes);
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        new Build().start(arguments);
    }
}
