//! Anyone's SQL on the model of Hive.

mod harm;

use std::collections::BTreeMap;

use crate::diagnostic::{self, Fault, Finding};
use crate::dump::{Dump, write_dump};
use crate::hive::catalog::{Catalog, Refusal, ServerTraits};
use crate::hive::names::{DEFAULT_NAMESPACE, NAMESPACE_SETTING};
use crate::hive::statement::Statement;
use crate::hive::stored::Plans;
use crate::hive::validation::Flaw;
use crate::hive::version::{Target, Version};
use crate::hiveql::{Command, read_script};
use crate::source::{Source, Span, Spanned};

pub(crate) struct Rehearsal {
    /// One for each statement that was tried.
    pub steps: Vec<Step>,
    /// How many were left after a failure.
    pub untried: usize,
    pub findings: Vec<Finding>,
    pub namespaces: BTreeMap<String, Plans>,
    pub target: Target,
}

pub(crate) struct Step {
    pub span: Span,
    pub error: Option<String>,
    /// What a VALIDATE found.
    pub flaws: Option<Vec<Flaw>>,
}

impl Rehearsal {
    pub(crate) fn dump(&self) -> String {
        write_dump(&self.namespaces, self.target)
    }
}

pub(crate) struct Session {
    server: ServerTraits,
    namespace: String,
    catalogs: BTreeMap<String, Catalog>,
    findings: Vec<Finding>,
}

impl Session {
    pub(crate) fn new(dump: Option<&Dump>, namespace: Option<&str>, server: ServerTraits) -> Self {
        let namespace = namespace.or(dump.map(Dump::home_namespace)).unwrap_or(DEFAULT_NAMESPACE);
        let dumped = dump.into_iter().flat_map(|dump| &dump.namespaces);
        let catalogs = dumped.map(|(name, plans)| {
            (name.as_deref().unwrap_or(namespace).to_owned(), Catalog::new(plans.clone(), server))
        });
        Self {
            server,
            namespace: namespace.to_owned(),
            catalogs: catalogs.collect(),
            findings: Vec::new(),
        }
    }

    pub(crate) fn run(mut self, script: &Source, keep_going: bool) -> Rehearsal {
        let mut commands = read_script(script, self.server.target).into_iter();
        let mut steps = Vec::new();
        for command in commands.by_ref() {
            let span = command.span.clone();
            let (flaws, error) = match self.execute(command) {
                Ok(flaws) => (flaws, None),
                Err(finding) => (None, Some(self.findings.push_mut(finding).message().to_owned())),
            };
            if steps.push_mut(Step { span, error, flaws }).error.is_some() && !keep_going {
                break;
            }
        }
        let untried = commands.len();
        // These would fail whatever the state, so the user may as well mend them now.
        self.findings.extend(commands.filter_map(|command| match command.value {
            Command::Unreadable(finding) => Some(finding),
            _ => None,
        }));
        diagnostic::sort(&mut self.findings);
        let namespaces =
            self.catalogs.into_iter().map(|(name, catalog)| (name, catalog.into_plans())).collect();
        Rehearsal {
            steps,
            untried,
            findings: self.findings,
            namespaces,
            target: self.server.target,
        }
    }

    fn execute(
        &mut self,
        Spanned { value, span }: Spanned<Command>,
    ) -> Result<Option<Vec<Flaw>>, Finding> {
        match value {
            Command::Statement(statement) => return self.statement(&statement, &span),
            Command::Unreadable(finding) => return Err(finding),
            Command::Set { key, value } if key == NAMESPACE_SETTING => {
                self.enter_namespace(value, &span)?;
            }
            Command::Include => {
                let finding = Finding::warning(
                    "unread-file",
                    &span,
                    "the statements in this file are not rehearsed",
                );
                self.findings.push(finding.help("if it changes plans, put its text here"));
            }
            Command::Set { .. } | Command::Other => {}
        }
        Ok(None)
    }

    fn enter_namespace(&mut self, name: String, span: &Span) -> Result<(), Finding> {
        let fails = |message| Err(Finding::error(Fault::StatementFails, span, message));
        if self.server.target == Target::Only(Version::Hive3) {
            return fails("Hive 3 has no namespaces, and refuses this setting");
        }
        if name != name.to_lowercase() {
            return fails(
                "in a namespace with a capital, Hive can create a plan but never activate or drop it",
            );
        }
        self.namespace = name;
        Ok(())
    }

    fn statement(
        &mut self,
        statement: &Statement,
        span: &Span,
    ) -> Result<Option<Vec<Flaw>>, Finding> {
        let catalog = self
            .catalogs
            .entry(self.namespace.clone())
            .or_insert_with(|| Catalog::new(Plans::new(), self.server));
        let harms = harm::of(statement, catalog, self.server.target, span);
        if let Err(refusal) = catalog.apply(statement) {
            let help = self.advice(&refusal);
            return Err(
                Finding::error(Fault::StatementFails, span, refusal.to_string()).help_if(help)
            );
        }
        self.findings.extend(harms);
        Ok(match statement {
            Statement::Validate(name) => catalog.flaws(name).ok(),
            _ => None,
        })
    }

    fn advice(&self, refusal: &Refusal) -> Option<String> {
        let percentage = self.findings.iter().find(|finding| finding.rule() == harm::PERCENTAGE);
        Some(match (refusal, percentage) {
            (Refusal::Policy(policy), _) if policy.eq_ignore_ascii_case("fcfs") => {
                "write SCHEDULING_POLICY = 'fifo'".to_owned()
            }
            (Refusal::Policy(_), _) => "write 'fair' or 'fifo'".to_owned(),
            (Refusal::Invalid(..), Some(cause)) => {
                format!(
                    "line {} has a percentage: {}",
                    cause.line(),
                    cause.details().help.as_deref().unwrap_or_default()
                )
            }
            (Refusal::Invalid(name, _), None) => {
                let plan = self.catalogs.get(&self.namespace)?.plans().get(name)?;
                plan.pools
                    .get(crate::hive::names::IMPLICIT_POOL)
                    .filter(|pool| pool.fraction == 1.0)?;
                "Hive gave the plan a pool `default` with fraction 1; alter or drop it".to_owned()
            }
            (Refusal::NoPlan(_), _) => {
                "if it exists on your server, pass a dump with --live".to_owned()
            }
            (Refusal::NeedsHive4(_), _) if self.server.target == Target::Both => {
                "pass --hive 4 if this is for Hive 4 only".to_owned()
            }
            _ => return None,
        })
    }
}
