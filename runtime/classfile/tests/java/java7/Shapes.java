package java7;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;

/** Inheritance, constructors, protected members, nested classes and exceptions. */
public abstract class Shapes {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note {
        String[] value() default {"a", "b"};

        Colour colour() default Colour.RED;
    }

    enum Colour { RED, GREEN }

    interface Sized {
        int UNIT = 1;

        long size() throws IOException;
    }

    static class Square extends Shapes implements Sized {
        final int side;

        Square(int side) {
            super(side > 0 ? "square" : null);
            this.side = side;
        }

        Square(boolean big) {
            this(big ? 10 : new Square(big ? 2 : UNIT).side);
        }

        @Override
        public long size() {
            return super.hashCode() * (long) side;
        }
    }

    class Circle extends Shapes {
        Circle() {
            super(Shapes.this.name);
        }

        Shapes larger(Square square, Sized sized) throws IOException {
            Shapes result = this;
            while (sized.size() > square.side && result != square) {
                result = result instanceof Circle ? square : new Circle();
                sized = (Sized) result;
            }
            return result;
        }
    }

    static class Counter<T> extends AbstractList<T> implements Cloneable {
        @Override
        public T get(int index) {
            return null;
        }

        @Override
        public int size() {
            return modCount;
        }

        Object touch(Counter<T> other, AbstractList<T> plain, Object any, int[] array)
                throws CloneNotSupportedException {
            other.modCount = plain.size() + any.hashCode() + array.clone().length;
            other.removeRange(0, super.modCount);
            List<T> list = any == null ? new ArrayList<T>(plain) : other;
            return list.isEmpty() ? other.clone() : super.clone();
        }
    }

    final String name;

    Shapes(String name) {
        this.name = name;
    }

    @Deprecated
    native void outside(@Note int flag);

    @Note(value = "guarded", colour = Colour.GREEN)
    synchronized int guarded(final Object lock) throws IOException {
        int read = 0;
        try (Reader reader = new StringReader(name)) {
            synchronized (lock) {
                read = reader.read();
            }
        } catch (IllegalStateException | UnsupportedOperationException e) {
            throw new IOException(read > 0 ? "late" : "early", e);
        } finally {
            read++;
        }
        return new Object() {
            @Override
            public int hashCode() {
                return lock.hashCode();
            }
        }.hashCode() + read;
    }
}
