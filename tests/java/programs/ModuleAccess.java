import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/** Readability and exports between modules made at run time, and a loader that threads use at once. */
public class ModuleAccess {
    public static class Api_Service {
        public static String serve() {
            return "served from " + new Throwable().getStackTrace()[0].getModuleName();
        }
    }

    public static class App_Client implements Callable<String> {
        @Override
        public String call() {
            return Api_Service.serve();
        }
    }

    /** Loads {@code ModuleAccess$Xxx_Name} as {@code ModuleAccess.Xxx.Name}, so that it has a package. */
    static class Relocator extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        @Override
        protected Class<?> findClass(String name) {
            String resource = name.replaceFirst("\\.", "\\$").replace('.', '_') + ".class";
            try (InputStream in = ModuleAccess.class.getResourceAsStream(resource)) {
                String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                byte[] bytes = text.replaceAll("\\$(A..)_", "/$1/").getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    static final String API = "ModuleAccess.Api", APP = "ModuleAccess.App";

    static ModuleLayer.Controller define(ClassLoader loader, ModuleDescriptor... descriptors) {
        Set<ModuleReference> all = List.of(descriptors).stream().map(descriptor -> new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        }).collect(Collectors.toSet());
        ModuleFinder finder = new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String name) {
                return all.stream().filter(module -> module.descriptor().name().equals(name)).findAny();
            }

            @Override
            public Set<ModuleReference> findAll() {
                return all;
            }
        };
        List<String> roots = List.of(descriptors).stream().map(ModuleDescriptor::name).toList();
        var configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), roots);
        return ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
    }

    static Object callClient(ClassLoader loader) throws Exception {
        return ((Callable<?>) loader.loadClass(APP + ".Client").getConstructor().newInstance()).call();
    }

    static void show(Callable<?> step) {
        try {
            System.out.println(step.call());
        } catch (Exception | LinkageError e) {
            System.out.println(e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        ModuleDescriptor api = ModuleDescriptor.newModule("api").packages(Set.of(API)).build();
        ModuleDescriptor app = ModuleDescriptor.newModule("app").exports(APP).build();
        for (int edges = 0; edges < 4; edges++) {
            Relocator loader = new Relocator();
            ModuleLayer.Controller controller = define(loader, api, app);
            Module provider = controller.layer().findModule("api").get(), user = controller.layer().findModule("app").get();
            if ((edges & 1) != 0) {
                controller.addReads(user, provider);
            }
            if ((edges & 2) != 0) {
                controller.addExports(provider, API, user);
            }
            show(() -> callClient(loader));
        }

        Relocator taken = new Relocator();
        define(taken, api);
        show(() -> define(taken, ModuleDescriptor.newModule("api").build()).layer());
        show(() -> define(taken, ModuleDescriptor.newModule("other").packages(Set.of(API)).build()).layer());
        taken.loadClass(APP + ".Client");
        show(() -> define(taken, app).layer());

        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Object> answers = new ArrayList<>();
        for (int round = 0; round < 50; round++) {
            Relocator shared = new Relocator();
            Callable<Object> task = () -> callClient(shared);
            for (Future<Object> answer : pool.invokeAll(List.of(task, task, task, task))) {
                answers.add(answer.get());
            }
        }
        pool.shutdown();
        System.out.println(answers.size() + " " + Set.copyOf(answers));
    }
}
