//! A program written against release 0.3.0, with what that added. Never edit it: it has to keep compiling and passing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hiveplan::{
    Approvals, Beeline, Connection, Deployment, Direct, Disk, Dump, ErrorKind, Instances, Options,
    Plan, Script, Server, ServerError, Source, Workspace,
};

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// A server of the program's own, made of the model.
struct Rehearsed(Source);

impl Server for Rehearsed {
    fn dump(&mut self, _: Option<&str>) -> Result<Dump, ServerError> {
        Dump::parse(&self.0).map_err(ServerError::lost)
    }

    fn run(&mut self, statements: &[String], done: &mut dyn FnMut()) -> Result<(), ServerError> {
        for statement in statements {
            let sql = Source::new("sql", statement);
            let after = hiveplan::rehearse(&sql, Some(&self.0), &Options::default());
            self.0 = Source::new("dump", &after.map_err(ServerError::refused)?);
            done();
        }
        Ok(())
    }

    fn url(&self) -> Option<&str> {
        None
    }

    fn disconnect(&mut self) {}
}

fn empty_server() -> Result<Rehearsed, hiveplan::Error> {
    let sql = Source::new("sql", "SHOW RESOURCE PLANS;");
    Ok(Rehearsed(Source::new("dump", &hiveplan::rehearse(&sql, None, &Options::default())?)))
}

/// `folder` has this release's files.
pub(crate) fn run(folder: &Path) -> Outcome {
    let workspace = Workspace::new(&Disk);
    let scope = workspace.scopes(&[folder.join("plans")], None)?.remove(0);
    let deployment: Deployment = workspace.deployment(&scope, &Options::default())?;
    let plans: &[Plan] = deployment.plans();
    assert_eq!(plans[0].name(), "day");
    assert!(deployment.script(None)?.sql().contains("CREATE RESOURCE PLAN day;"));

    let (saved, mut approvals) = (tempfile::tempdir()?, Approvals::default());
    (approvals.save_to, approvals.reason) = (Some(saved.path().into()), Some("why".to_owned()));
    let mut instances: Instances<'_> = Instances::new(empty_server()?);
    let script: Script = deployment.apply(&mut instances, &approvals)?;
    assert!(script.differs());
    assert!(deployment.activate(&mut instances, "day", &approvals)?.is_none());
    let _: Instances<'_> = instances.with("second", empty_server()?);

    let mut direct = Direct::new("jdbc:hive2://127.0.0.1:1/;twoWay=true").clone();
    (direct.url, direct.user) = (direct.url.clone(), Some("dba".to_owned()));
    (direct.password_file, direct.role) = (None::<PathBuf>, None::<String>);
    direct.timeout = Duration::from_secs(1);
    assert!(direct.connect().is_err());

    // The environment's variable is not set.
    for connection in [Connection::from(Direct::new("")), Connection::from(Beeline::new(""))] {
        let error = deployment.instances(connection).err().ok_or("it has a URL")?;
        assert_eq!(error.kind(), ErrorKind::Usage);
    }
    Ok(())
}
