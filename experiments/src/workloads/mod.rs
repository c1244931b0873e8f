//! What can be run: built-in workloads in Rust and in Java, and the user's own Java programs.

mod catalog;
pub mod java;
pub mod native;
mod params;

pub use catalog::{Builtin, CATALOG, Source, find};
pub use params::{Kind, Param, Params};

use crate::text::MB;
use anyhow::{Result, bail};

/// A program with its arguments.
#[derive(Clone, Debug)]
pub enum Program {
    /// A workload that ships with gclab.
    Builtin(&'static Builtin, Params),
    /// The arguments of `java`, less the options in [`Workload::options`].
    Java(Vec<String>),
}

/// A program under the name that results carry.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The name in tables and plots.
    pub name: String,
    /// What runs.
    pub program: Program,
    /// Heap and `-XX:` options that came with the program's arguments.
    pub options: Vec<String>,
    /// The minimum heap, if it is known and need not be searched for.
    pub min_heap: Option<u64>,
    /// Whether comparisons between VMs report it apart.
    pub held_out: bool,
}

/// Options of `java` whose value is the next argument.
const TAKES_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-reads --add-exports --add-opens --patch-module --source --jdk";

impl Workload {
    /// A built-in workload with its default parameters.
    pub fn builtin(name: &str) -> Result<Self> {
        let builtin = find(name)?;
        let program = Program::Builtin(builtin, Params::defaults(builtin));
        Ok(Self {
            name: builtin.name.to_owned(),
            program,
            options: Vec::new(),
            min_heap: None,
            held_out: false,
        })
    }

    /// The user's Java program, named after its main class or jar.
    pub fn java(arguments: &[String]) -> Result<Self> {
        let (mut options, mut kept) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter().cloned();
        let main = loop {
            match rest.next() {
                None => {
                    bail!("the Java arguments name no main class or jar; write for example: -cp app.jar Main")
                }
                Some(word) if word == "java" && kept.is_empty() => {
                    bail!("give the arguments of `java` without that word")
                }
                Some(word) if word.starts_with("-XX:") || word.starts_with("-Xm") && word != "-Xmixed" => {
                    options.push(word)
                }
                Some(word) if TAKES_VALUE.split(' ').any(|option| option == word) => {
                    kept.push(word);
                    kept.extend(rest.next());
                }
                Some(word) if word.starts_with('-') => kept.push(word),
                Some(main) => break main,
            }
        };
        let name = main.rsplit('/').next().unwrap_or_default().to_owned();
        kept.push(main);
        kept.extend(rest);
        Ok(Self { name, program: Program::Java(kept), options, min_heap: None, held_out: false })
    }

    /// Changes one parameter of a built-in workload.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match &mut self.program {
            Program::Builtin(builtin, params) => params.set(builtin, name, value),
            Program::Java(_) => {
                bail!("only built-in workloads have parameters, and `{}` is a Java program", self.name)
            }
        }
    }

    /// Whether it needs a JVM.
    pub fn is_java(&self) -> bool {
        !matches!(self.program, Program::Builtin(Builtin { source: Source::Rust(_), .. }, _))
    }

    /// A heap that a built-in workload is comfortable in: four times its live data.
    pub fn usual_heap(&self) -> Option<u64> {
        let Program::Builtin(_, params) = &self.program else { return None };
        Some(
            params
                .get("live")
                .map_or(128 * MB, |live| (4 * live as u64).max(32 * MB).next_multiple_of(2 * MB)),
        )
    }

    /// Words that tell this workload from any other.
    pub fn definition(&self) -> Vec<String> {
        match &self.program {
            Program::Builtin(builtin, params) => {
                [builtin.name.to_owned()].into_iter().chain(params.words()).collect()
            }
            Program::Java(arguments) => arguments.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vm_options_are_told_from_the_programs_arguments() {
        let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
        let workload =
            Workload::java(&words("-Xmx64m -cp lib -XX:NewRatio=3 -jar out/app.jar -Xmx1g")).unwrap();
        assert_eq!(
            (workload.name.as_str(), &workload.options),
            ("app.jar", &words("-Xmx64m -XX:NewRatio=3"))
        );
        assert_eq!(workload.definition(), words("-cp lib -jar out/app.jar -Xmx1g"));
        assert!(Workload::java(&words("-cp lib")).is_err());
    }
}
