import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.RuntimeMXBean;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** The thread, runtime and class-loading beans. */
public class ThreadBeans {
    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final StringBuilder MONITOR = new StringBuilder();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CountDownLatch BOTH = new CountDownLatch(2);
    static Object garbage;

    static class Late {}

    static void meet() {
        BOTH.countDown();
        while (BOTH.getCount() > 0) Thread.yield();
    }

    static synchronized void monitorThenLock() {
        synchronized (MONITOR) {
            meet();
            LOCK.lock();
        }
    }

    static void lockThenMonitor() {
        LOCK.lock();
        meet();
        synchronized (MONITOR) {
            System.out.println("no deadlock");
        }
    }

    static long daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread.getId();
    }

    static void describe(ThreadInfo info) {
        System.out.println(String.join(" ", info.getThreadName(), info.getThreadState().name(),
                info.getLockInfo().getClassName(), info.getLockOwnerName(), info.getStackTrace()[0].getMethodName()));
        for (MonitorInfo monitor : info.getLockedMonitors()) {
            System.out.println(Arrays.asList(monitor.getClassName(), monitor.getLockedStackFrame().getMethodName()));
        }
        for (LockInfo lock : info.getLockedSynchronizers()) System.out.println(lock.getClassName());
        System.out.println(info.getBlockedCount() + info.getWaitedCount() > 0 && info.getBlockedTime() >= 0);
    }

    public static void main(String[] args) {
        THREADS.setThreadContentionMonitoringEnabled(true);
        long started = THREADS.getTotalStartedThreadCount();
        System.out.println(THREADS.findDeadlockedThreads() == null);
        long[] ids = {daemon("first", ThreadBeans::monitorThenLock), daemon("second", ThreadBeans::lockThenMonitor)};
        long[] stuck;
        while ((stuck = THREADS.findDeadlockedThreads()) == null) Thread.yield();
        Arrays.sort(stuck);
        System.out.println(Arrays.asList(Arrays.equals(stuck, ids), THREADS.findMonitorDeadlockedThreads()));
        for (ThreadInfo info : THREADS.getThreadInfo(ids, true, true)) describe(info);
        System.out.println(Arrays.asList(THREADS.getThreadInfo(ids[0], 2).getStackTrace().length, THREADS.getThreadInfo(1L << 40)));
        System.out.println(THREADS.getTotalStartedThreadCount() >= started + 2 && THREADS.getDaemonThreadCount() >= 2
                && THREADS.getPeakThreadCount() > 2 && THREADS.dumpAllThreads(false, false).length > 2);

        long bytes = THREADS.getCurrentThreadAllocatedBytes(), time = THREADS.getCurrentThreadCpuTime();
        for (int i = 0; i < 100; i++) garbage = new long[1000];
        System.out.println((THREADS.getCurrentThreadAllocatedBytes() - bytes) / 100_000);
        System.out.println(THREADS.getCurrentThreadCpuTime() > time && THREADS.getThreadCpuTime(ids)[1] > 0
                && THREADS.getCurrentThreadUserTime() >= 0 && THREADS.getThreadCpuTime(1L << 40) == -1);

        long loaded = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
        garbage = new Late();
        System.out.println(ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount() > loaded);
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println(runtime.getPid() == ProcessHandle.current().pid() && runtime.getUptime() > 0
                && runtime.getStartTime() <= System.currentTimeMillis() && runtime.getSpecVersion().equals("" + Runtime.version().feature()));
        System.out.println(ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() > 0);
    }
}
