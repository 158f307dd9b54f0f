//! Finds the tables in Beeline's output: boxed, vertical, or separated by one character.
//! Any line within a table is kept as a row of it; `noise` sorts them out once all tables are known.

use super::lines::{after_prompts, is_failure, may_be_name, row_count};
use super::table::{Kind, Layout, Row, Table, broken, column_name};
use super::{WHOLE_DUMP, show};
use crate::text::diagnostic::{Code, Finding, at_most};
use crate::text::source::{Source, Span, Spanned};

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
    /// Each with the number of tables that came before it.
    row_counts: Vec<(usize, Spanned<usize>)>,
}

pub(super) fn scan(source: &Source) -> Result<Scanned, Finding> {
    at_most(source, MAX_LINES, b"\n", "lines")?;
    at_most(source, MAX_CELLS, b"\t,;|", "values")?;
    let file_name = source.name().rsplit(['/', '\\']).next().unwrap_or_default();
    let mut scanner = Scanner { asked_for: Kind::mentioned_in(file_name), ..Scanner::default() };
    for line in source.lines() {
        scanner.line(line)?;
    }
    scanner.end_record()?;
    scanner.check_last_row_count()?;
    scanner.close()?;
    scanner.pair_row_counts();
    Ok(scanner.output)
}

impl Scanner {
    fn line(&mut self, mut line: Span) -> Result<(), Finding> {
        let prompted = match after_prompts(line.text()) {
            Some(rest) if !self.continues_rows(rest) => Some(rest.len()),
            _ => None,
        };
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
        if let Some(count) = row_count(text) {
            self.row_count(count, &line)
        } else if is_failure(text) {
            self.failure(line)
        } else if is_border(text) {
            self.border()
        } else if text.trim_start().starts_with("| ") && self.is_in_box() {
            self.boxed_line(line)
        } else {
            self.plain_line(line, prompted.is_some())
        }
    }

    /// Whether what follows a prompt is the rest of a row, whose plan is named like one.
    fn continues_rows(&self, rest: &str) -> bool {
        let Some(table) = self.output.tables.last() else { return false };
        let Layout::Separated(separator) = table.layout else { return false };
        self.place == Place::Rows
            && Kind::SYS.contains(&table.kind)
            && rest.split(separator).count() >= table.columns.len()
            && separated_header(rest).is_none()
            && !rest.to_lowercase().contains("select ")
    }

    fn is_in_box(&self) -> bool {
        !matches!(self.place, Place::Outside | Place::Rows)
    }

    fn start(&mut self, kind: Kind, layout: Layout, header: Span, columns: Vec<String>) {
        self.asked_for = None;
        self.output.tables.push(Table {
            kind,
            layout,
            header,
            columns,
            rows: Vec::new(),
            row_count: None,
        });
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

    fn row_count(&mut self, count: usize, line: &Span) -> Result<(), Finding> {
        self.end_record()?;
        // In vertical output this is all there is of an empty table.
        if count == 0
            && let Some(kind) = self.asked_for
        {
            self.close()?;
            self.start(kind, Layout::Vertical, line.clone(), Vec::new());
        }
        self.row_counts.push((self.output.tables.len(), line.with_value(count)));
        Ok(())
    }

    /// Rows that are not boxed have no end of their own. Where Beeline has counted each table as it ended, a last
    /// one with no count is cut off.
    fn check_last_row_count(&self) -> Result<(), Finding> {
        let Some((last, earlier)) = self.output.tables.split_last() else { return Ok(()) };
        let counted_after = self.row_counts.iter().map(|(tables, _)| *tables);
        if self.place == Place::Rows
            && Kind::SYS.contains(&last.kind)
            && !earlier.is_empty()
            && counted_after.eq(1..=earlier.len())
        {
            let message =
                "this table is cut off: Beeline's count of rows follows each of the others";
            return Err(Finding::new(Code::IncompleteDump, &last.header, message).help(WHOLE_DUMP));
        }
        Ok(())
    }

    /// Counts go to stderr and rows to stdout, so only their order pairs them.
    fn pair_row_counts(&mut self) {
        if self.row_counts.len() == self.output.tables.len() {
            for (table, (_, count)) in self.output.tables.iter_mut().zip(self.row_counts.drain(..))
            {
                table.row_count = Some(count);
            }
        }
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

    /// A line within a box that does not start with a bar.
    fn unboxed_line(&mut self, line: Span) -> Result<(), Finding> {
        let text = line.text().trim().to_owned();
        if text.starts_with('|') || text.ends_with('|') || text.contains(" | ") {
            return Err(broken(&line, "this line is inside a table and is not a row of it")
                .help(WHOLE_DUMP));
        }
        self.add_row(line, vec![text]);
        Ok(())
    }

    fn plain_line(&mut self, line: Span, is_prompted: bool) -> Result<(), Finding> {
        let text = line.text();
        if matches!(self.place, Place::BoxHeader | Place::BoxRows) {
            return self.unboxed_line(line);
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
            // A value with a line break goes on in a line of its own.
            _ if !self.record.is_empty() && may_be_name(text) => {
                return Err(broken(&line, "this line is inside a row and is not a column of it")
                    .help(LOST_TABS));
            }
            // Titles and echoes are passed over, but nothing that may be a row.
            Some((Layout::Separated(separator), width))
                if !is_prompted && width > 2 && is_like_a_row(text, separator, width) =>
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
        let key = match text.split_once("  ") {
            Some((key, _)) => key,
            // An empty value, whose padding is lost.
            None if !self.record.is_empty() => text,
            None => return false,
        };
        !key.contains(' ') && Kind::is_column(&column_name(key))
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

fn is_border(line: &str) -> bool {
    line.trim_start().starts_with("+-") && line.trim().chars().all(|letter| "+-".contains(letter))
}

fn is_like_a_row(line: &str, separator: char, width: usize) -> bool {
    let cells: Vec<&str> = line.split(separator).collect();
    cells.len() == width && (may_be_name(cells[0]) || !cells[0].trim().contains(' '))
}

fn vertical_value(line: &str, margin: usize) -> &str {
    let after_key = line.find(' ').unwrap_or(line.len());
    let value = line[after_key..].trim_start();
    &line[(line.len() - value.len()).min(margin.max(after_key))..]
}

pub(super) fn separated_header(line: &str) -> Option<(Kind, char, Vec<String>)> {
    if line.len() > MAX_HEADER {
        return None;
    }
    SEPARATORS.into_iter().find_map(|separator| {
        // A spreadsheet pads every line to its widest.
        let columns: Vec<String> =
            line.trim_end().trim_end_matches(separator).split(separator).map(column_name).collect();
        Some((Kind::with_columns(&columns)?, separator, columns))
    })
}
