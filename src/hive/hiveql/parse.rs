//! Reads one statement, by grammar/statement.pest.

use std::ops::Range;

use itertools::Itertools as _;
use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;

use crate::hive::statement::{Edit, Origin, PoolChange, Statement, TriggerRule};
use crate::hive::stored::{Entity, EntityType};
use crate::hive::trigger::Action;
use crate::hive::version::Target;
use crate::hive::words::is_bare;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/statement.pest"]
struct Grammar;

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub range: Range<usize>,
    pub message: String,
}

pub(crate) fn parse(text: &str, target: Target) -> Result<Statement, SyntaxError> {
    let mut parsed =
        Grammar::parse(Rule::statement, text).map_err(|error| unexpected(text, &error))?;
    let mut words = parsed.clone().flatten().filter(|pair| pair.as_rule() == Rule::bare);
    if let Some(word) = words.find(|word| !is_bare(word.as_str(), target)) {
        let name = word.as_str();
        return Err(error_at(
            &word,
            format!("Hive does not read {name} as a name; write it as `{name}`"),
        ));
    }
    let root =
        parsed.next().ok_or_else(|| SyntaxError { range: 0..0, message: "empty".to_owned() })?;
    Tokens { all: root.clone().into_inner().collect(), root }.statement()
}

fn error_at(pair: &Pair<'_, Rule>, message: String) -> SyntaxError {
    let start = pair.as_span().start();
    SyntaxError { range: start..start + pair.as_str().trim_end().len(), message }
}

fn unexpected(text: &str, error: &pest::error::Error<Rule>) -> SyntaxError {
    let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
    let found = text[start..].split([' ', '\t', '\n', ',']).next().unwrap_or_default();
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => {
            positives.iter().map(|&rule| describe(rule)).unique().join(" or ")
        }
        ErrorVariant::CustomError { message } => message.clone(),
    };
    let message = match found {
        "" if start == text.len() => format!("the statement ends where Hive expects {expected}"),
        _ => format!("Hive expects {expected} here"),
    };
    SyntaxError { range: start..start + found.len(), message }
}

fn describe(rule: Rule) -> String {
    match rule {
        Rule::EOI => "`;`",
        Rule::dot => "`.`",
        Rule::comma => "`,`",
        Rule::equals => "`=`",
        Rule::greater_than => "`>`",
        Rule::name | Rule::bare | Rule::backticked | Rule::path => "a name",
        Rule::string | Rule::quoted => "text in quotes",
        Rule::number | Rule::decimal => "a number",
        Rule::integer | Rule::digits => "a whole number",
        keyword => {
            let word = format!("{keyword:?}");
            let is_keyword = word.starts_with(|first: char| first.is_ascii_uppercase());
            return if is_keyword {
                word.trim_end_matches('_').to_owned()
            } else {
                "a statement".to_owned()
            };
        }
    }
    .to_owned()
}

/// The tokens of a statement that the grammar has accepted.
struct Tokens<'a> {
    root: Pair<'a, Rule>,
    all: Vec<Pair<'a, Rule>>,
}

impl<'a> Tokens<'a> {
    fn has(&self, keyword: Rule) -> bool {
        self.each(keyword).next().is_some()
    }

    fn each(&self, rule: Rule) -> impl DoubleEndedIterator<Item = &Pair<'a, Rule>> {
        self.all.iter().filter(move |pair| pair.as_rule() == rule)
    }

    fn name(&self, index: usize) -> String {
        self.each(Rule::name).nth(index).map(name).unwrap_or_default()
    }

    fn first_path(&self) -> Option<String> {
        self.each(Rule::path).next().map(path)
    }

    /// Of a value given twice, Hive takes the last.
    fn last(&self, rule: Rule) -> Option<&Pair<'a, Rule>> {
        self.each(rule).next_back()
    }

    fn string(&self) -> Option<String> {
        self.last(Rule::string).map(token).map(|quoted| quoted[1..quoted.len() - 1].to_owned())
    }

    fn integer(&self) -> Result<Option<i32>, SyntaxError> {
        let too_large =
            |pair| error_at(pair, format!("Hive takes whole numbers up to {}", i32::MAX));
        self.last(Rule::integer)
            .map(|pair| token(pair).parse().map_err(|_| too_large(pair)))
            .transpose()
    }

    fn statement(&self) -> Result<Statement, SyntaxError> {
        let name = self.name(0);
        Ok(match self.root.as_rule() {
            Rule::create_plan => {
                let origin = if self.has(Rule::LIKE) {
                    Origin::Like(self.name(1))
                } else {
                    Origin::Fresh { parallelism: self.integer()? }
                };
                Statement::CreatePlan { name, if_not_exists: self.has(Rule::IF), origin }
            }
            Rule::drop_plan => Statement::DropPlan { name, if_exists: self.has(Rule::IF) },
            Rule::alter_plan if self.has(Rule::VALIDATE) => Statement::Validate(name),
            Rule::alter_plan if self.has(Rule::DISABLE) => Statement::Disable(name),
            Rule::alter_plan if self.has(Rule::RENAME) => {
                Statement::Rename { name, to: self.name(1) }
            }
            Rule::alter_plan if self.has(Rule::ACTIVATE) => Statement::Activate {
                name,
                enable: self.has(Rule::ENABLE),
                replace: self.has(Rule::REPLACE),
            },
            Rule::alter_plan if self.has(Rule::ENABLE) => Statement::Enable(name),
            Rule::replace_plan if self.has(Rule::ACTIVE) => {
                Statement::Replace { plan: None, with: name }
            }
            Rule::replace_plan => Statement::Replace { plan: Some(name), with: self.name(1) },
            Rule::switch_management if self.has(Rule::ENABLE) => {
                Statement::EnableWorkloadManagement
            }
            Rule::switch_management => Statement::DisableWorkloadManagement,
            Rule::show if self.has(Rule::PLANS) => Statement::ShowPlans,
            Rule::show => Statement::ShowPlan(name),
            _ => Statement::Edit { plan: name, edit: self.edit()? },
        })
    }

    fn edit(&self) -> Result<Edit, SyntaxError> {
        let (pool, name) = (self.first_path(), self.name(1));
        let pool_path = pool.clone().unwrap_or_default();
        Ok(match self.root.as_rule() {
            Rule::alter_plan if self.has(Rule::SET) => Edit::SetPlan {
                parallelism: self.integer()?,
                default_pool: self.last(Rule::path).map(path),
            },
            Rule::alter_plan => Edit::UnsetPlan {
                parallelism: self.has(Rule::QUERY_PARALLELISM),
                default_pool: self.has(Rule::DEFAULT),
            },
            Rule::create_pool => {
                let PoolChange {
                    fraction: Some(fraction),
                    parallelism: Some(parallelism),
                    policy,
                    ..
                } = self.pool_change()?
                else {
                    let message = "a new pool needs both ALLOC_FRACTION and QUERY_PARALLELISM";
                    return Err(error_at(&self.root, message.to_owned()));
                };
                Edit::CreatePool { path: pool_path, fraction, parallelism, policy }
            }
            Rule::alter_pool if self.has(Rule::SET) => {
                Edit::AlterPool { path: pool_path, change: self.pool_change()? }
            }
            Rule::alter_pool if self.has(Rule::UNSET) => Edit::UnsetPolicy { path: pool_path },
            Rule::drop_pool => Edit::DropPool { path: pool_path },
            Rule::create_trigger => Edit::CreateTrigger { name, rule: self.trigger_rule() },
            Rule::alter_trigger if self.has(Rule::WHEN) => {
                Edit::AlterTrigger { name, rule: self.trigger_rule() }
            }
            Rule::alter_pool | Rule::alter_trigger if self.has(Rule::ADD) => {
                Edit::Attach { trigger: name, pool }
            }
            Rule::alter_pool | Rule::alter_trigger => Edit::Detach { trigger: name, pool },
            Rule::drop_trigger => Edit::DropTrigger { name },
            Rule::create_mapping => {
                Edit::CreateMapping { entity: self.entity(), pool, order: self.integer()? }
            }
            Rule::alter_mapping => {
                Edit::AlterMapping { entity: self.entity(), pool, order: self.integer()? }
            }
            _ => Edit::DropMapping { entity: self.entity() },
        })
    }

    fn pool_change(&self) -> Result<PoolChange, SyntaxError> {
        let fraction = self.last(Rule::number).map(|pair| {
            let finite = token(pair).parse().ok().filter(|fraction: &f64| fraction.is_finite());
            finite.ok_or_else(|| error_at(pair, "this number is too large for Hive".to_owned()))
        });
        Ok(PoolChange {
            path: if self.has(Rule::PATH) { self.last(Rule::path).map(path) } else { None },
            fraction: fraction.transpose()?,
            parallelism: self.integer()?,
            policy: self.string(),
        })
    }

    fn trigger_rule(&self) -> TriggerRule {
        let limit =
            self.last(Rule::number).or(self.last(Rule::string)).map(token).unwrap_or_default();
        let action = self.first_path().map_or(Action::Kill, Action::MoveTo);
        TriggerRule { counter: self.name(2), limit: limit.to_owned(), action }
    }

    fn entity(&self) -> Entity {
        let kind = match (self.has(Rule::USER), self.has(Rule::GROUP)) {
            (true, _) => EntityType::User,
            (_, true) => EntityType::Group,
            _ => EntityType::Application,
        };
        Entity { kind, name: self.string().unwrap_or_default() }
    }
}

/// A token without the gap after it.
fn token<'a>(pair: &Pair<'a, Rule>) -> &'a str {
    pair.clone().into_inner().next().map_or("", |inner| inner.as_str())
}

fn name(pair: &Pair<'_, Rule>) -> String {
    let written = token(pair);
    written
        .strip_prefix('`')
        .map_or(written.to_owned(), |rest| rest[..rest.len() - 1].replace("``", "`"))
}

fn path(pair: &Pair<'_, Rule>) -> String {
    pair.clone()
        .into_inner()
        .filter(|part| part.as_rule() == Rule::name)
        .map(|part| name(&part))
        .join(".")
}
