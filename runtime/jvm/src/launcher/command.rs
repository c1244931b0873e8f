//! Reading the command line.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gclab_core::{Options, Registry, SetupError};

use super::argument_files::{self, Words};
use super::{LaunchError, class_path, flags, help, refusals};

/// The module options that take a value, with their properties. One that ends in a dot is numbered, since the
/// option may be repeated.
const MODULE_OPTIONS: &[(&str, &str)] = &[
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
];

/// The program to run.
pub enum Target {
    Class(String),
    Jar(String),
    Module(String),
}

impl Target {
    pub fn name(&self) -> &str {
        let (Self::Class(name) | Self::Jar(name) | Self::Module(name)) = self;
        name
    }
}

/// Something that the class library prints before the program runs, or in its place.
pub enum Query {
    Version { to_stderr: bool },
    Settings(String),
    Modules,
    Module(String),
}

#[derive(Default)]
pub struct Assertions {
    pub rules: Vec<(String, bool)>,
    pub user: bool,
    pub system: bool,
}

impl Assertions {
    fn accept(&mut self, argument: &str) -> bool {
        let (name, scope) =
            argument.split_once(':').map_or((argument, None), |(name, scope)| (name, Some(scope)));
        let on = name.starts_with("-e");
        match (name, scope) {
            ("-ea" | "-da" | "-enableassertions" | "-disableassertions", None) => self.user = on,
            ("-ea" | "-da" | "-enableassertions" | "-disableassertions", Some(scope)) => {
                self.rules.push((scope.into(), on))
            }
            ("-esa" | "-dsa" | "-enablesystemassertions" | "-disablesystemassertions", None) => {
                self.system = on
            }
            _ => return false,
        }
        true
    }
}

#[derive(Default)]
pub struct Command {
    pub options: Options,
    pub jdk: Option<PathBuf>,
    /// The system properties that the options set, in order.
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    /// The options that are the machine's rather than the launcher's.
    pub machine_arguments: Vec<String>,
    pub queries: Vec<Query>,
    pub target: Option<Target>,
    pub program_arguments: Vec<OsString>,
    /// Whether to stop short of calling `main`.
    pub dry_run: bool,
    /// What to tell the user on the way.
    pub notices: Vec<String>,
    /// Whether `-jar` has come, and whether an option has asked for no program to run.
    is_jar: bool,
    only_queries: bool,
}

impl Command {
    pub fn parse(registry: &Registry, arguments: Vec<OsString>) -> Result<Self, LaunchError> {
        let mut command = Self { options: registry.options(), ..Self::default() };
        flags::GROUPS.iter().for_each(|(_, flags)| command.options.declare(flags));
        command.read_variable(registry, "JAVA_TOOL_OPTIONS", "")?;
        command.read_variable(registry, "JDK_JAVA_OPTIONS", "NOTE: ")?;
        let mut words = Words::new(arguments);
        while command.target.is_none() && !command.only_queries {
            match words.next()? {
                Some(word) if word.starts_with('-') => command.launcher_option(registry, word, &mut words)?,
                Some(word) => command.program(word)?,
                None => break,
            }
        }
        command.program_arguments = words.rest();
        command.read_variable(registry, "_JAVA_OPTIONS", "")?;
        flags::stack_bytes(&command.options)?;
        match &command.target {
            None if command.only_queries => Ok(command),
            None if command.is_jar => {
                Err(LaunchError::Missing("-jar requires jar file specification".into()))
            }
            None => Err(LaunchError::Missing(format!(
                "no main class, jar or module is given\n\n{}",
                help::USAGE.trim_end()
            ))),
            Some(_) => Ok(command),
        }
    }

    /// Takes in the options of an environment variable, which may not say what to run.
    fn read_variable(
        &mut self,
        registry: &Registry,
        variable: &str,
        prefix: &str,
    ) -> Result<(), LaunchError> {
        let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else { return Ok(()) };
        self.notices.push(format!("{prefix}Picked up {variable}: {}", text.display()));
        let mut words = Words::new(argument_files::split(text.as_bytes()));
        while let Some(word) = words.next()? {
            let name = word.split('=').next().unwrap_or_default();
            if !name.starts_with('-') || matches!(name, "-jar" | "-m" | "--module") {
                return Err(LaunchError::option(format!("{variable} may hold only options, but has {word}")));
            }
            self.launcher_option(registry, word, &mut words)?;
        }
        Ok(())
    }

    fn program(&mut self, name: String) -> Result<(), LaunchError> {
        if self.is_jar {
            if std::fs::File::open(&name).is_err() {
                return Err(LaunchError::Missing(format!("Unable to access jarfile {name}")));
            }
            self.set("java.class.path", &name);
        } else if name.ends_with(".java") && Path::new(&name).is_file() {
            return Err(LaunchError::Missing(format!(
                "gclab does not support source-file mode: compile {name} with javac first"
            )));
        }
        self.target = Some(if self.is_jar { Target::Jar(name) } else { Target::Class(name) });
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) {
        self.properties.push((key.into(), value.into()));
    }

    fn only(&mut self, query: Query) {
        self.queries.push(query);
        self.only_queries = true;
    }

    fn launcher_option(
        &mut self,
        registry: &Registry,
        argument: String,
        words: &mut Words,
    ) -> Result<(), LaunchError> {
        let joined = argument.split_once('=').filter(|_| argument.starts_with("--"));
        let name = joined.map_or(argument.as_str(), |(name, _)| name);
        let mut value = |what: &str| {
            let value = match joined {
                Some((_, value)) => Some(value.to_owned()).filter(|value| !value.is_empty()),
                None => words.next()?,
            };
            value.ok_or_else(|| LaunchError::Missing(format!("{name} requires {what}")))
        };
        let long_name = if name == "-p" { "--module-path" } else { name };
        if let Some((_, key)) = MODULE_OPTIONS.iter().find(|(option, _)| *option == long_name) {
            let value = value("a value")?;
            let earlier = self.properties.iter().filter(|(known, _)| known.starts_with(key)).count();
            self.set(&if key.ends_with('.') { format!("{key}{earlier}") } else { (*key).into() }, &value);
            self.machine_arguments.push(format!("{long_name}={value}"));
            return Ok(());
        }
        match (name, joined) {
            ("-cp" | "-classpath" | "--class-path", _) => {
                self.set("java.class.path", &class_path::expand(&value("class path specification")?));
            }
            ("-m" | "--module", _) => {
                let main = value("module id")?;
                self.set("jdk.module.main", main.split('/').next().unwrap_or_default());
                self.target = Some(Target::Module(main));
            }
            ("--jdk", _) => self.jdk = Some(value("the folder of a JDK")?.into()),
            ("-d" | "--describe-module", _) => self.only(Query::Module(value("module name")?)),
            ("-jar", None) => self.is_jar = true,
            ("--list-modules", None) => self.only(Query::Modules),
            ("-version" | "--version", None) => self.only(Query::Version { to_stderr: name == "-version" }),
            ("-showversion" | "--show-version", None) => {
                self.queries.push(Query::Version { to_stderr: name == "-showversion" })
            }
            (
                "-XshowSettings"
                | "-XshowSettings:all"
                | "-XshowSettings:properties"
                | "-XshowSettings:locale"
                | "-XshowSettings:vm",
                None,
            ) => {
                self.queries.push(Query::Settings(argument));
            }
            ("--show-module-resolution", None) => self.set("jdk.module.showModuleResolution", "true"),
            ("--dry-run", None) => self.dry_run = true,
            ("--disable-@files", None) => words.expand_files = false,
            ("-h" | "-help" | "--help" | "-?" | "-X" | "--help-extra", None) => {
                return Err(SetupError::Help(help::USAGE.into()).into());
            }
            ("--list-flags", None) => return Err(SetupError::Help(help::flag_tables(registry)).into()),
            // There is one machine, and it is a server's.
            ("-server", None) => {}
            _ => self.machine_option(argument)?,
        }
        Ok(())
    }

    fn machine_option(&mut self, argument: String) -> Result<(), LaunchError> {
        // The machine never shares class data, and never dumps the heap.
        let always_so =
            matches!(&*argument, "-Xshare:off" | "-Xshare:auto" | "-XX:-HeapDumpOnOutOfMemoryError");
        if let Some(warning) = refusals::ignored(&argument) {
            self.notices.push(warning);
        } else if let Some(refusal) = refusals::lacking(&argument).filter(|_| !always_so) {
            return Err(LaunchError::option(refusal));
        } else if let Some(property) = argument.strip_prefix("-D") {
            let (key, value) = property.split_once('=').unwrap_or((property, ""));
            self.set(key, value);
        } else if let Some(flags) = flags::aliases(&argument)? {
            self.options = std::mem::take(&mut self.options).with(flags)?;
        } else if !(always_so || self.assertions.accept(&argument) || self.options.accept(&argument)?) {
            return Err(LaunchError::option(refusals::unknown(&argument)));
        }
        self.machine_arguments.push(argument);
        Ok(())
    }
}
