import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Checks the memory, pool and collector beans against what it allocates, and prints their names. */
public class MemoryBeans {
    static final int MEGABYTE = 1 << 20;
    static Object kept, garbage;

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static long heapUsed() {
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    static BlockingQueue<Notification> listen(Object bean) {
        BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
        ((NotificationEmitter) bean).addNotificationListener((notification, back) -> heard.add(notification), null, null);
        return heard;
    }

    public static void main(String[] args) throws Exception {
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        List<MemoryPoolMXBean> pools =
                ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP).toList();
        TreeSet<String> names = new TreeSet<>();
        for (var bean : collectors) names.add(bean.getName() + " " + new TreeSet<>(Arrays.asList(bean.getMemoryPoolNames())));
        for (var pool : pools) names.add(pool.getName() + " " + pool.isUsageThresholdSupported());
        names.forEach(System.out::println);

        MemoryPoolMXBean old = pools.stream().filter(MemoryPoolMXBean::isUsageThresholdSupported).reduce((a, b) -> b).get();
        GarbageCollectorMXBean full = null, young = null;
        for (var bean : collectors) {
            // A concurrent collector has a bean for its pauses beside each for its cycles.
            if (bean.getName().endsWith(" Pauses")) continue;
            boolean isMinor = bean.getName().contains("Minor");
            if (!isMinor && Arrays.asList(bean.getMemoryPoolNames()).contains(old.getName())) full = bean;
            else young = bean;
        }

        GarbageCollectorMXBean first = young == null ? full : young;
        long firstCount = first.getCollectionCount();
        for (int i = 0; i < 256 * 1024; i++) garbage = new byte[1024];
        check(first.getCollectionCount() > firstCount, "collections for allocation are counted");

        BlockingQueue<Notification> collections = listen(full), thresholds = listen(ManagementFactory.getMemoryMXBean());
        System.gc();
        long before = heapUsed(), fullCount = full.getCollectionCount();
        old.setCollectionUsageThreshold(old.getUsage().getUsed() + 4 * MEGABYTE);
        byte[][] arrays = new byte[4096][];
        Arrays.setAll(arrays, i -> new byte[2048]);
        kept = arrays;
        System.gc();
        check(full.getCollectionCount() > fullCount, "full collections are counted");
        check(Math.abs(heapUsed() - before - 8 * MEGABYTE) < 2 * MEGABYTE, "the heap's usage follows what is live");
        check(old.getCollectionUsage().getUsed() > 8 * MEGABYTE, "the old pool holds it");
        check(old.getPeakUsage().getUsed() >= old.getCollectionUsage().getUsed(), "the peak is no less");

        GcInfo last = ((com.sun.management.GarbageCollectorMXBean) full).getLastGcInfo();
        check(last.getId() > fullCount && last.getId() <= full.getCollectionCount(), "the last one has its number");
        check(last.getEndTime() >= last.getStartTime(), "it has its times");
        check(last.getMemoryUsageAfterGc().get(old.getName()).getUsed() > 8 * MEGABYTE, "its usage");
        GarbageCollectionNotificationInfo told;
        do told = GarbageCollectionNotificationInfo.from((CompositeData) collections.take().getUserData());
        while (!told.getGcCause().equals("System.gc()"));
        System.out.println(told.getGcName() + ": " + told.getGcAction());
        Notification crossed = thresholds.take();
        System.out.println(crossed.getType() + " " + MemoryNotificationInfo.from((CompositeData) crossed.getUserData()).getPoolName());

        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        check(heap.getMax() > 24 * MEGABYTE && heap.getMax() <= 32 * MEGABYTE, "the largest heap");
        MemoryPoolMXBean metaspace =
                ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals("Metaspace")).findAny().get();
        long metadata = metaspace.getUsage().getUsed();
        System.out.println(metaspace.getType() + " " + Arrays.asList(metaspace.getMemoryManagerNames()));
        HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println(flags.getVMOption("MaxHeapSize").getValue() + " " + flags.getVMOption("UseCompressedOops").getValue());
        check(ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > metadata, "classes take metaspace");
        System.out.println("done");
    }
}
