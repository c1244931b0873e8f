//! Writes a random program: expressions and statements in methods, which its `main` runs until they are compiled.

use fastrand::Rng;

use super::loops;

const PRELUDE: &str = include_str!("prelude.java.txt");

/// How much a program has.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// For each method, how deeply its statements nest.
    pub(super) depths: &'static [u32],
    pub(super) loops: usize,
    /// Whether its methods meet collections, full heaps and full stacks, which take most of the time.
    pub(super) has_shocks: bool,
}

/// The source of the class `name`. It prints a line for each method and each loop.
pub(super) fn program(name: &str, seed: u64, size: Size) -> String {
    Generator { rng: Rng::with_seed(seed), method: 0, names: 0 }.program(name, size)
}

pub(super) struct Generator {
    pub(super) rng: Rng,
    /// The method being written, which may call those before it.
    method: usize,
    names: usize,
}

impl Generator {
    pub(super) fn pick(&mut self, choices: &str) -> String {
        self.rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap().to_owned()
    }

    /// Chooses a template, and replaces each `$` and letter in it with something of that kind.
    fn fill(&mut self, leaves: &[&str], branches: &[&str], depth: u32) -> String {
        let choices = if depth == 0 || self.rng.u8(..5) == 0 { leaves } else { branches };
        let (mut parts, depth) = (self.rng.choice(choices).unwrap().split('$'), depth.saturating_sub(1));
        self.names += 1;
        let (mut text, name) = (parts.next().unwrap().to_owned(), format!("n{}", self.names));
        for part in parts {
            text += &match &part[..1] {
                "I" => self.int(depth.min(3)),
                "L" => self.long(depth.min(3)),
                "D" => self.double(depth.min(3)),
                "B" => self.condition(depth.min(2)),
                "O" => self.object(depth.min(2)),
                "S" => (0..self.rng.usize(1..4)).map(|_| self.statement(depth) + "\n").collect(),
                "N" => name.clone(),
                "i" => self.pick("a b c"),
                "l" => self.pick("p q"),
                "o" => self.pick("x y"),
                "k" => self.pick("0 1 -1 2 7 31 32 255 -128 65535 Integer.MAX_VALUE Integer.MIN_VALUE"),
                "K" => self.pick("0L 1L -1L 63L 0x100000000L Long.MAX_VALUE Long.MIN_VALUE"),
                "r" => self.pick("0.0 -0.0 1.5 -1e300 4.9e-324 3e9 Double.NaN Double.POSITIVE_INFINITY"),
                "f" => self.pick("fullFence acquireFence releaseFence loadLoadFence storeStoreFence"),
                "w" => self.pick("set setOpaque setRelease setVolatile"),
                "g" => self.pick("get getOpaque getAcquire getVolatile"),
                "u" => self.pick("getAndSet getAndAddAcquire getAndBitwiseXorRelease getAndBitwiseOr"),
                "C" => self.pick("D1 D10 D11 D12 D13"),
                "+" => self.pick("+ - * & | ^ + - / %"),
                "~" => self.pick("+ - * / %"),
                "<" => self.pick("< <= > >= == !="),
                "^" => self.pick("<< >> >>>"),
                "M" if self.method == 0 => "leaf".to_owned(),
                "M" => format!("m{}", self.rng.usize(..self.method.min(6))),
                other => unreachable!("no kind is called {other}"),
            };
            text += &part[1..];
        }
        text
    }

    fn int(&mut self, depth: u32) -> String {
        let branches = [
            "($I $+ $I)",
            "($I $+ $k)",
            "($I $^ $I)",
            "(int) $L",
            "(int) $D",
            "(byte) $I",
            "(char) $I",
            "(short) $I",
            "-($I)",
            "($B ? $I : $I)",
            "$i++",
            "--$i",
            "($i = $I)",
            "ints[$I & 7]",
            "ints[$I % 9]",
            "bytes[$I & 3]",
            "$O.i",
            "$O.y",
            "$O.c",
            "$O.v",
            "$O.turn($I)",
            "$O.guarded($I)",
            "Math.max($I, $I)",
            "Math.abs($I)",
            "Integer.bitCount($I)",
            "Long.numberOfLeadingZeros($L)",
            "Long.compare($L, $L)",
            "Integer.valueOf($I).hashCode()",
            "new int[] {$I, $I}[$I & 1]",
            "((java.util.function.IntUnaryOperator) $O).applyAsInt($I)",
            "(new byte[$I % 40]).length",
            "unbox(($B ? (Object) (int) ($I) : (Object) ($L)))",
            "((Object) Integer.valueOf($I) == (Object) Integer.valueOf($i & 127) ? 1 : 0)",
            "LINKED.applyAsInt($I)",
            "through(HANDLES[$I & 1], $I)",
            "(int) Math.multiplyHigh($L, $L)",
            "OPERATORS[($I & 63) % 5].applyAsInt($I)",
            "OPERATORS[a < 9 || a > 520 ? ($I & 63) % 5 : 1].applyAsInt($I)",
            "java.util.Optional.ofNullable(sign($I)).map($N -> $N * 2).orElse(7).intValue()",
            "(int) mix(maybe($I))",
            "text($I, $I).hashCode()",
            "text($I, $I).compareTo(text($I, $I))",
            "(text($I, $I) + '\\u0101').indexOf(text($I, $I & 3), $I & 7)",
            "java.lang.reflect.Array.getLength($B ? ints : THINGS[$I & 7])",
            "(THINGS.clone()[$I & 7] == THINGS[$I & 7] ? 1 : 0)",
            "new byte[] {(byte) $I, -1, (byte) $I}.clone()[$I & 3]",
            "branching($I & 7, $O)",
            "chain($I & 3).next.i",
            "(($C) THINGS[$I & 7]).i",
        ];
        self.fill(&["$i", "$i", "$i", "$k"], &branches, depth)
    }

    fn long(&mut self, depth: u32) -> String {
        let branches = [
            "($L $+ $L)",
            "($L $+ $K)",
            "($L $^ $I)",
            "(long) $I",
            "(long) $D",
            "$O.l",
            "($l += $I)",
            "Math.min($L, $L)",
            "mix($O)",
        ];
        self.fill(&["$l", "$l", "$K"], &branches, depth)
    }

    fn double(&mut self, depth: u32) -> String {
        let branches = [
            "($D $~ $D)",
            "(double) $L",
            "(double) $I",
            "(double) ((float) $D $~ (float) $L)",
            "$O.d",
            "Math.sqrt($D)",
            "Math.fma($D, $D, $D)",
            "Math.min($D, $D)",
            "Math.max($D, $D)",
            "Math.floor($D)",
            "Math.rint($D)",
            "Math.abs($D)",
            "-($D)",
        ];
        self.fill(&["d", "d", "$r"], &branches, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        let branches = [
            "$I $< $I",
            "$L $< $L",
            "$D $< $D",
            "(float) $D $< (float) $I",
            "($B && $B)",
            "($B || $B)",
            "!($B)",
            "$O == $O",
            "$O == null",
            "$O instanceof Left",
            "$O instanceof Right",
            "THINGS[$I & 7] instanceof $C",
            "$I % 97 == 5",
            "a > 550",
            "isSmall($I)",
            "a < 5",
            "sign($I) == null",
            "text($I, a).equals(text($I, a))",
            "text(a, $I).equals(text(a, $I))",
            "$O.getClass().isInstance($O)",
            "$O.getClass().isAssignableFrom($O.getClass())",
        ];
        self.fill(&["$i $< $i", "$i $< $k", "$o != null"], &branches, depth)
    }

    fn object(&mut self, depth: u32) -> String {
        let branches = [
            "((Box) new Box($I))",
            "make($I)",
            "($B ? $O : $O)",
            "($o = $O)",
            "((Box) (Left) $O)",
            "boxes[$I & 1]",
            "$O.next",
            "$O.copy()",
            "((Box) new Left($I))",
        ];
        self.fill(&["$o", "$o", "kept"], &branches, depth)
    }

    fn statement(&mut self, depth: u32) -> String {
        let leaves = ["$i += $i;", "$l ^= $i;", "sum = sum * 31 + $i;", "$o.i++;"];
        let branches = [
            "$i = $I;",
            "$l = $L;",
            "d = $D;",
            "$o = $O;",
            "$O.i = $I;",
            "$O.l += $L;",
            "$O.d = $D;",
            "$O.y += $I;",
            "$O.c -= $I;",
            "$O.v = $I;",
            "$O.next = $O;",
            "ints[$I & 7] = $I;",
            "bytes[$I & 3] += $I;",
            "boxes[$I & 1] = $O;",
            "kept = new Box($I);",
            "sum += $L;",
            "if ($B) { $S } else { $S }",
            "if ($B) { $S }",
            "if ($B) return sum + $L;",
            "if ($I % 13 == 0) throw new ArithmeticException();",
            "for (int $N = 0; $N < ints.length; $N++) { $i += ints[$N]; if ($B) continue; $S }",
            "for (int $N = $I % 3; $N < ints.length; $N++) ints[$N] += $I;",
            "{ long $N = 0; do { $S if ($B) break; } while (++$N < 3L); }",
            "switch ($I % 6) { case 0: $S case 1: $S break; case -4: $S break; case 1000: $S default: $S }",
            "try { $S } catch (ArithmeticException | NullPointerException $N) { $S }",
            "try { $S } catch (RuntimeException $N) { $i++; }",
            "try { $S } finally { $i ^= $i; }",
            "synchronized ($O) { $S }",
            "$l += $M($I, $L, $O);",
            "{ Box $N = new Box($I); synchronized ($N) { $S $N.y += $I; if ($I % 50 == 1) kept = $N; } $l += $N.i + $N.y; }",
            "{ Box $N = new Box($I); $N.next = new Left($I); for (int $Nj = 0; $Nj < 3; $Nj++) { $N.next.l += $L; $S } $l += mix($N.next); }",
            "{ Integer $N = (int) $I; Long $Nl = (long) $L; $S $l += $N + $Nl; if ($I % 50 == 1) $i += $N == Integer.valueOf($N) ? 1 : 2; }",
            "$i += NEXT.compareAndSet($O, $O, $O) ? 1 : 0;",
            "{ Box $N = $O; $i += weak($N).refersTo($o) ? 1 : 0; keep($N); }",
            "if (a % 290 == 289) relink(a);",
            "java.lang.invoke.VarHandle.$f();",
            "INTS.$w(ints, $I & 7, (int) $I);",
            "$i += (int) INTS.$g(ints, $I & 7);",
            "$i += (int) INTS.$u(ints, $I & 7, (int) $I);",
            "{ Box $N = new Box($I); $N.next = make(8); var $Nr = weak($N.next); $S shock(COLLECT); $l += mix($Nr.get()); keep($N); }",
            "{ var $N = weak(new Box($I)); var $Ns = soft(x); if (shock(COLLECT)) $l += mix($N.get()); $l += mix($Ns.get()); keep(x); }",
            "{ Box $N = new Box($I); try { synchronized ($N) { if (shock(OVERFLOW)) dive(); } $S } catch (StackOverflowError $Ne) { $l += $N.i + depth; } }",
            "try { Box $N = new Box($I); synchronized (LOCK) { synchronized ($N) { $N.y += exhaust(); } } $l += $N.y; } catch (OutOfMemoryError $Ne) { ballast = null; $S }",
            "{ Box $N = new Box($I); $N.next = new Left($I); try { try { exhaust(); } finally { ballast = null; $N.i++; } $S } catch (Error $Ne) { $l += $N.i + $N.next.i; } }",
            "try { $i += new long[$I % 5 == 0 ? Integer.MAX_VALUE : 1].length; $S } catch (OutOfMemoryError $Ne) { $S }",
            "{ Box $N = maybe($I); $S if ($N != null) $l += $N.i++ + $N.turn($I); }",
            "{ Box $N = $B ? new Box($I) : new Left($I); synchronized ($N) { $N.y += $I; $S } $l += $N.y; }",
            "{ Box[] $N = {x, y, kept, null}; System.arraycopy($N, $I & 1, $N, $I & 1, $I % 5); $l += mix($N.clone()[$I & 3]); }",
            "System.arraycopy(ints, $I & 3, ints, $I & 3, $I & 7);",
        ];
        self.fill(&leaves, &branches, depth)
    }

    fn program(&mut self, name: &str, Size { depths, loops, has_shocks }: Size) -> String {
        let mut text = format!(
            "public class {name} {{ {PRELUDE} static long leaf(int a, long p, Box x) {{ return a + p + x.turn(a); }}\n"
        );
        for (method, &depth) in depths.iter().enumerate() {
            self.method = method;
            let body: String = (0..3)
                .map(|_| {
                    self.fill(&["$S"], &["try { $S } catch (RuntimeException $N) { c += 17; }\n"], depth)
                })
                .collect();
            text += &format!(
                "static long m{method}(int a, long p, Box x) {{
                    int b = a * 7 - 500, c = ~a; long q = p >> 3; double d = a / 3.0; Box y = new Box(b);
                    int[] ints = {{a, b, c, 0, 1, 2, 3, 4}}; byte[] bytes = new byte[4]; Box[] boxes = a % 41 == 40 ? new Left[2] : new Box[] {{y, y}};
                    {body}
                    return a + b * 31L + c + p + q + Double.doubleToLongBits(d) + mix(x) + mix(y) + ints[2] + bytes[1];
                }}\n"
            );
        }
        let run = |method| {
            format!(
                "for (int i = 0; i < 600; i++) try {{ if (i == 500) java.util.Arrays.fill(due, {has_shocks}); \
                 long r = m{method}(i, sum, make(i / 200 * i)); sum = sum * 31 + r; }} \
                 catch (RuntimeException e) {{ sum += e.getClass().getName().length() + e.getStackTrace()[0].getLineNumber(); }}
                 java.util.Arrays.fill(due, false);
                 System.out.println(\"m{method} \" + sum + Thread.holdsLock(LOCK));\n"
            )
        };
        text + loops::PRELUDE
            + &(0..loops).map(|number| self.array_loop(number)).collect::<String>()
            + "public static void main(String[] args) {\n"
            + &(0..loops).map(|number| format!("loop{number}();")).collect::<String>()
            + &(0..depths.len()).map(run).collect::<String>()
            + "} }\n"
    }
}
