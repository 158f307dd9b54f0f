import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.regex.*;
import java.util.zip.GZIPOutputStream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.*;
import org.apache.logging.log4j.core.config.DefaultConfiguration;
import org.apache.logging.log4j.core.impl.Log4jLogEvent;
import org.apache.logging.log4j.core.layout.*;
import org.apache.logging.log4j.core.net.Facility;
import org.apache.logging.log4j.core.util.KeyValuePair;
import org.apache.logging.log4j.message.SimpleMessage;

/**
 * Has log4j2 write the entries of ../hive4.log in other layouts. Run it in this folder, with the lab's Hive 4 jars:
 *
 * <pre>javac -proc:none -cp "$jars/*" -d "$tmp" Render.java && java -Duser.timezone=UTC -cp "$tmp:$jars/*" Render</pre>
 */
public class Render {
  static final String[][] PATTERNS = {
    {"hdp", "%d{ISO8601} %-5p [%t]: %c{2} (%F:%M(%L)) - %m%n"},
    {"emr", "%d{ISO8601} %-5p [%t(%x)]: %c{2} (%F:%M(%L)) - %m%n"},
    {"cdp", "%d{DEFAULT} %-5p %c: [%t]: %m%n"},
    {"tdp", "%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX}{Europe/Paris} - %-5p [%t:%C{1}@%L] - %m%n"},
    {"console", "%d{yy/MM/dd HH:mm:ss} [%t]: %p %c{2}: %m%n"},
    {"time-in-brackets", "[%d{ISO8601}] %-5p [%t] (%F:%L) - %m%n"},
    {"level-first", "%-5p [%t] %d{DATE} %c{1}:%L - %m%n"},
    {"bars", "%d{ISO8601_BASIC}|%p|%t|%c{1}|%m%n"},
    {"no-brackets", "%d{yyyy/MM/dd HH:mm:ss.SSS Z}{America/St_Johns} %t %-5p %-40c{2} %m%n"},
    {"context", "%d{ISO8601} [myid:%X{id}] [%-5p] [%t] [%X{queryId}] %pid %c{1.} %m%n"},
    {"colours", "%highlight{%d{ISO8601} %5p}{disableAnsi=false} [%t] %c{2}: %highlight{%m}{disableAnsi=false}%n"},
  };

  public static void main(String[] arguments) throws IOException {
    List<LogEvent> events = events(new String(Files.readAllBytes(Paths.get("../hive4.log")), StandardCharsets.UTF_8));
    for (String[] pattern : PATTERNS) {
      write(pattern[0], PatternLayout.newBuilder().withPattern(pattern[1]).withDisableAnsi(false).build(), events);
    }
    write("json", JsonLayout.newBuilder().setCompact(true).setEventEol(true).build(), events);
    KeyValuePair[] fields = {new KeyValuePair("class", "%c{2}"), new KeyValuePair("level", "%p"), new KeyValuePair("thread", "%t")};
    LoggerFields[] loggerFields = {LoggerFields.createLoggerFields(fields, null, null, false)};
    write("rfc5424", Rfc5424Layout.createLayout(Facility.USER, null, 18060, true, "mdc", null, null, true, null, "hiveserver2",
        null, null, null, null, null, false, loggerFields, new DefaultConfiguration()), events);
  }

  static List<LogEvent> events(String log) {
    Pattern entry = Pattern.compile("(\\S+) +(\\w+) \\[(.*?)\\] (\\S+): (.*)\n", Pattern.DOTALL);
    List<LogEvent> events = new ArrayList<>();
    for (String text : log.split("(?m)^(?=\\d{4}-\\d\\d-\\d\\dT)")) {
      Matcher parts = entry.matcher(text);
      if (!parts.matches()) throw new IllegalArgumentException(text);
      String logger = "org.apache.hadoop.hive." + parts.group(4);
      events.add(Log4jLogEvent.newBuilder()
          .setTimeMillis(Instant.parse(parts.group(1).replace(',', '.') + "Z").toEpochMilli())
          .setLevel(Level.valueOf(parts.group(2))).setThreadName(parts.group(3)).setLoggerName(logger)
          .setIncludeLocation(true).setSource(new StackTraceElement(logger, "run", "Source.java", 100 + events.size()))
          .setMessage(new SimpleMessage(parts.group(5))).build());
    }
    return events;
  }

  static void write(String name, Layout<?> layout, List<LogEvent> events) throws IOException {
    try (OutputStream file = new GZIPOutputStream(new FileOutputStream(name + ".log.gz"))) {
      for (LogEvent event : events) file.write(layout.toByteArray(event));
    }
  }
}
