//! Random loops over arrays, each in a method of its own. They run for a while on harmless arguments, so that they lose
//! their checks and gain vectors, and then on any.

use super::generator::Generator;

pub(super) const PRELUDE: &str = "
    static final java.util.Random DICE = new java.util.Random(1);
    static final int[] WILD = {-1, -2, 0, 1, 149, 150, 151, Integer.MAX_VALUE, Integer.MAX_VALUE - 1, Integer.MIN_VALUE};
    static int argument(int round, int usual) { return round > 180 && DICE.nextInt(6) == 0 ? WILD[DICE.nextInt(WILD.length)] : usual; }
    static <T> T array(int round, T[] arrays) { return round > 180 && DICE.nextInt(20) == 0 ? null : arrays[DICE.nextInt(3)]; }
";

impl Generator {
    fn index(&mut self) -> String {
        self.pick("i i i i i+1 i-1 i+off off+i i-off i+off-2 j off")
    }

    /// An expression of the elements' type.
    fn element(&mut self, of: &str, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            let leaf = self.pick("x[] x[] x[] y[] y[] y[] z[] k k 3 holder.k i");
            return leaf.replace("[]", &format!("[{}]", self.index()));
        }
        let [a, b] = [(); 2].map(|()| self.element(of, depth - 1));
        let is_real = matches!(of, "float" | "double");
        let common = "a+b a+b a-b a*b -a Math.abs(a) Math.min(a,b) Math.max(a,b) a<b?a:b";
        let template = self
            .pick(&format!("{common} {}", if is_real { "a/b" } else { "a&b a|b a^b a<<off a>>3 a>>>k a/b" }));
        let operand = |part: &str| match part {
            "a" => format!("({a})"),
            "b" => format!("({b})"),
            _ => part.to_owned(),
        };
        let parts = template.split_inclusive(|c: char| !c.is_alphabetic());
        let text = parts.map(|part| part.split_at(part.trim_end_matches(|c: char| !c.is_alphabetic()).len()));
        format!("({of}) ({})", text.map(|(word, rest)| operand(word) + rest).collect::<String>())
    }

    /// A method `loopN`, which prints what its loop has done.
    pub(super) fn array_loop(&mut self, number: usize) -> String {
        let of = self.pick("int int int long float double byte char short");
        let header = self.rng.choice([
            "int i = from; i < to; i++",
            "int i = from; i < to; i++",
            "int i = from; i < to; i++",
            "int i = from; i <= to; i++",
            "int i = from; to > i; i++, j++",
            "int i = from; i < x.length - 9; i++",
            "int i = from; i < to; i += 3",
            "int i = to; i >= from; i--",
            "int i = to; i > from; i -= 2, j++",
        ]);
        let statement = |generator: &mut Self| {
            let template = generator.rng.choice([
                "z[@] = (#) $;",
                "z[@] = (#) $;",
                "z[@] = (#) $;",
                "x[@] += $;",
                "total += $;",
                "wide += $;",
                "total = (#) Math.max(total, $);",
                "if (x[@] > k) total -= $;",
                "if (y != null && y[@] == k) break;",
                "holder.k = (#) $;",
                "if (off > 1) z[@] = (#) $; else total += 2;",
                "total += y == z ? $ : x[@];",
            ]);
            let (index, element) = (generator.index(), generator.element(&of, 2));
            template.unwrap().replace('@', &index).replace('#', &of).replace('$', &element)
        };
        let body: String = (0..self.rng.usize(1..3)).map(|_| statement(self)).collect();
        let header = header.unwrap();
        // Each loop reads `x[i]`, so that it ends whatever its bounds.
        format!(
            "static class Holder{number} {{ {of} k = 5; }}
            static {of} turns{number}({of}[] x, {of}[] y, {of}[] z, int from, int to, int off, {of} k, Holder{number} holder) {{
                {of} total = 1; int j = 2; long wide = 7;
                for ({header}) {{ {of} unused = x[i]; {body} }}
                sum += wide;
                return total;
            }}
            static void loop{number}() {{
                {of}[][] arrays = new {of}[3][150];
                long hash = 0;
                for (int round = 0; round < 260; round++) {{
                    for (int i = round % 8; i < 450; i += 8) arrays[i % 3][i / 3] = ({of}) DICE.nextInt();
                    try {{
                        hash += String.valueOf(turns{number}(array(round, arrays), array(round, arrays), array(round, arrays), argument(round, 5),
                            argument(round, round % 140), argument(round, round % 4), ({of}) round, new Holder{number}())).hashCode();
                    }} catch (RuntimeException e) {{
                        hash += e.getClass().getName().length();
                    }}
                    hash = hash * 31 + java.util.Arrays.deepHashCode(arrays);
                }}
                System.out.println(\"loop{number} \" + (hash + sum));
            }}\n"
        )
    }
}
