//! Finds the tables in Beeline's output: boxed, vertical, or separated by one character.

use super::lines::{Chatter, after_prompts, chatter};
use super::table::{Kind, Layout, Row, Table, broken, column_name};
use super::{WHOLE_DUMP, show};
use crate::text::diagnostic::{Code, Finding, at_most};
use crate::text::source::{Source, Span};

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
const MAX_LINES: usize = 1_000_000;
const MAX_CELLS: usize = 4_000_000;
/// No header is longer, so longer lines need not be tried as one.
const MAX_HEADER: usize = 1000;

const LOST_TABS: &str =
    "if this was tsv2, its tabs have become spaces; otherwise the row is damaged";

#[derive(Default)]
pub(super) struct Scanned {
    pub tables: Vec<Table>,
    /// The first error that Beeline printed.
    pub failure: Option<Span>,
}

/// Where the last line left the last table.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    /// Separated or vertical rows may follow.
    Rows,
    BoxTop,
    BoxHeader,
    BoxRows,
    /// The box may end here, or repeat its header, as it does every 100 rows.
    BoxBottom,
}

#[derive(Default)]
struct Scanner {
    output: Scanned,
    place: Place,
    /// The lines of one vertical row.
    record: Vec<Span>,
    /// The table that the last echoed query asked for, until its result starts.
    asked_for: Option<Kind>,
    row_counts: Vec<(usize, Span)>,
}

pub(super) fn scan(source: &Source) -> Result<Scanned, Finding> {
    let whole = source.span(0..source.text().len());
    at_most(&whole, MAX_LINES, b"\n", "lines")?;
    at_most(&whole, MAX_CELLS, b"\t,;|", "values")?;
    let file_name = source.name().rsplit(['/', '\\']).next().unwrap_or_default();
    let mut scanner = Scanner { asked_for: Kind::mentioned_in(file_name), ..Scanner::default() };
    for line in source.lines() {
        scanner.line(line)?;
    }
    scanner.close()?;
    scanner.check_row_counts()?;
    Ok(scanner.output)
}

impl Scanner {
    fn line(&mut self, mut line: Span) -> Result<(), Finding> {
        let prompted = after_prompts(line.text()).map(str::len);
        if let Some(length) = prompted {
            self.close()?;
            line = line.part(line.range.len() - length..line.range.len());
        }
        let text = line.text();
        if text
            .trim_matches(|letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter))
            .is_empty()
        {
            return self.end_record();
        }
        if text
            .trim_start()
            .get(.."select ".len())
            .is_some_and(|start| start.eq_ignore_ascii_case("select "))
        {
            self.asked_for = Kind::mentioned_in(text);
        }
        match chatter(text) {
            Some(Chatter::Log) => Ok(()),
            Some(Chatter::RowCount(count)) => self.row_count(count, line),
            Some(Chatter::Failure) => self.failure(line),
            None if text.trim_start().starts_with("+-") => self.border(),
            None if text.trim_start().starts_with("| ") && self.is_in_box() => {
                self.boxed_line(line)
            }
            None => self.plain_line(line, prompted.is_some()),
        }
    }

    fn is_in_box(&self) -> bool {
        !matches!(self.place, Place::Outside | Place::Rows)
    }

    fn start(&mut self, kind: Kind, layout: Layout, header: Span, columns: Vec<String>) {
        self.asked_for = None;
        self.output.tables.push(Table { kind, layout, header, columns, rows: Vec::new() });
    }

    fn add_row(&mut self, span: Span, cells: Vec<String>) {
        if let Some(table) = self.output.tables.last_mut() {
            table.rows.push(Row { span, cells });
        }
    }

    fn close(&mut self) -> Result<(), Finding> {
        self.end_record()?;
        let place = std::mem::take(&mut self.place);
        match (place, self.output.tables.last()) {
            (Place::BoxHeader | Place::BoxRows, Some(table)) => {
                let last = table.rows.last().map_or(&table.header, |row| &row.span);
                Err(Finding::new(
                    Code::IncompleteDump,
                    last,
                    "this table is cut off: it has no bottom border",
                )
                .help(WHOLE_DUMP))
            }
            _ => Ok(()),
        }
    }

    fn failure(&mut self, line: Span) -> Result<(), Finding> {
        let is_reading_sys =
            self.output.tables.last().is_some_and(|table| Kind::SYS.contains(&table.kind));
        if is_reading_sys && self.place == Place::Rows {
            return Err(Finding::new(
                Code::IncompleteDump,
                &line,
                "Beeline failed while it made this dump",
            )
            .help(WHOLE_DUMP));
        }
        self.asked_for = None;
        self.output.failure.get_or_insert(line);
        self.close()
    }

    fn row_count(&mut self, count: usize, line: Span) -> Result<(), Finding> {
        self.end_record()?;
        // In vertical output this is all there is of an empty table.
        if let Some(kind) = self.asked_for.filter(|_| count == 0) {
            self.close()?;
            self.start(kind, Layout::Vertical, line.clone(), Vec::new());
        }
        self.row_counts.push((count, line));
        Ok(())
    }

    /// Counts go to stderr and rows to stdout, so only their order pairs them.
    fn check_row_counts(&self) -> Result<(), Finding> {
        if self.row_counts.len() != self.output.tables.len() {
            return Ok(());
        }
        for (table, (count, line)) in self.output.tables.iter().zip(&self.row_counts) {
            if Kind::SYS.contains(&table.kind) && table.rows.len() < *count {
                let message = format!(
                    "Beeline counted {count} rows in {}, and the dump has {}",
                    table.kind.name(),
                    table.rows.len()
                );
                return Err(Finding::new(Code::IncompleteDump, line, message).help(WHOLE_DUMP));
            }
        }
        Ok(())
    }

    fn border(&mut self) -> Result<(), Finding> {
        self.end_record()?;
        self.place = match self.place {
            Place::BoxHeader => Place::BoxRows,
            Place::BoxRows => Place::BoxBottom,
            _ => Place::BoxTop,
        };
        Ok(())
    }

    fn boxed_line(&mut self, line: Span) -> Result<(), Finding> {
        let Some(inside) =
            line.text().trim().strip_prefix("| ").and_then(|rest| rest.strip_suffix('|'))
        else {
            return Err(broken(&line, "this row is cut off, or a name in it has a line break")
                .help(WHOLE_DUMP));
        };
        let cells: Vec<String> = inside.split(" | ").map(str::to_owned).collect();
        if self.place == Place::BoxRows {
            self.add_row(line, cells);
            return Ok(());
        }
        if self.place == Place::BoxTop && show::is_first_line(&cells[0]) {
            self.start(Kind::ShowLines, Layout::Boxed, line.clone(), Vec::new());
            self.add_row(line, cells);
            self.place = Place::BoxRows;
            return Ok(());
        }
        let columns: Vec<String> = cells.iter().map(|cell| column_name(cell)).collect();
        let repeats_header =
            self.output.tables.last().is_some_and(|table| table.columns == columns);
        match self.place {
            Place::BoxBottom if repeats_header => {}
            Place::BoxTop => self.start(
                Kind::with_columns(&columns).unwrap_or(Kind::Other),
                Layout::Boxed,
                line,
                columns,
            ),
            _ => return Err(broken(&line, "this row stands outside its table's borders")),
        }
        self.place = Place::BoxHeader;
        Ok(())
    }

    fn plain_line(&mut self, line: Span, is_prompted: bool) -> Result<(), Finding> {
        let text = line.text();
        if matches!(self.place, Place::BoxHeader | Place::BoxRows) {
            return Err(broken(&line, "this line is inside a table and is not a row of it")
                .help(WHOLE_DUMP));
        }
        if let Some((kind, separator, columns)) = separated_header(text) {
            self.close()?;
            self.start(kind, Layout::Separated(separator), line, columns);
            self.place = Place::Rows;
            return Ok(());
        }
        // SHOW has no header under --showHeader=false, or in Hive's golden files.
        let is_showing = self.place == Place::Rows
            && self
                .output
                .tables
                .last()
                .is_some_and(|table| matches!(table.kind, Kind::ShowLines | Kind::ShowJson));
        if !is_showing && !self.is_record_line(text) && show::is_first_line(text) {
            self.close()?;
            self.start(Kind::ShowLines, Layout::Separated('\t'), line.clone(), Vec::new());
            self.place = Place::Rows;
        }
        let last = self.output.tables.last().map(|table| (table.layout, table.columns.len()));
        match last {
            Some((Layout::Separated(separator), _)) if self.place == Place::Rows => {
                let cells = text.split(separator).map(str::to_owned).collect();
                self.add_row(line, cells);
            }
            _ if self.is_record_line(text) => self.record.push(line),
            _ if !self.record.is_empty() => {
                return Err(broken(&line, "this line is inside a row and is not a column of it")
                    .help(LOST_TABS));
            }
            // Titles and echoes are passed over, but nothing that may be a row.
            Some((Layout::Separated(separator), width))
                if !is_prompted && width > 2 && text.split(separator).count() == width =>
            {
                return Err(broken(&line, "this row has no header above it"));
            }
            Some((Layout::Boxed, _)) if text.trim_start().starts_with("| ") => {
                return Err(broken(&line, "this row stands outside its table's borders"));
            }
            _ => {}
        }
        Ok(())
    }

    fn is_record_line(&self, text: &str) -> bool {
        let key =
            text.split_once("  ").map(|(key, _)| key).or((!self.record.is_empty()).then_some(text));
        key.is_some_and(|key| !key.contains(' ') && Kind::is_column(&column_name(key)))
    }

    fn end_record(&mut self) -> Result<(), Finding> {
        let lines = std::mem::take(&mut self.record);
        let keys: Vec<&str> =
            lines.iter().filter_map(|line| line.text().split(' ').next()).collect();
        let columns: Vec<String> = keys.iter().map(|key| column_name(key)).collect();
        // Beeline pads every key to two more than the longest.
        let margin = keys.iter().map(|key| key.len() + 2).max().unwrap_or(0);
        // Where empty lines were lost, a row ends before its first column comes again.
        let width = columns
            .iter()
            .skip(1)
            .position(|column| *column == columns[0])
            .map_or(columns.len(), |at| at + 1);
        for (lines, columns) in lines.chunks(width.max(1)).zip(columns.chunks(width.max(1))) {
            let Some(kind) = Kind::with_columns(columns) else {
                return Err(
                    broken(&lines[0], "this row lacks some of its table's columns").help(LOST_TABS)
                );
            };
            let continues = self.output.tables.last().is_some_and(|table| table.columns == columns);
            if self.place != Place::Rows || !continues {
                self.start(kind, Layout::Vertical, lines[0].clone(), columns.to_vec());
                self.place = Place::Rows;
            }
            let cells =
                lines.iter().map(|line| vertical_value(line.text(), margin).to_owned()).collect();
            self.add_row(lines[0].clone(), cells);
        }
        Ok(())
    }
}

fn vertical_value(line: &str, margin: usize) -> &str {
    let after_key = line.find(' ').unwrap_or(line.len());
    let value = line[after_key..].trim_start();
    &line[(line.len() - value.len()).min(margin.max(after_key))..]
}

pub(super) fn separated_header(line: &str) -> Option<(Kind, char, Vec<String>)> {
    SEPARATORS.into_iter().filter(|_| line.len() <= MAX_HEADER).find_map(|separator| {
        // A spreadsheet pads every line to its widest.
        let columns: Vec<String> =
            line.trim_end().trim_end_matches(separator).split(separator).map(column_name).collect();
        Some((Kind::with_columns(&columns)?, separator, columns))
    })
}
