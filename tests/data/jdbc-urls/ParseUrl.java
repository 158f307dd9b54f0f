import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.hive.jdbc.Utils;

/**
 * Prints how Hive's JDBC driver reads the `url` of each line of answers.jsonl. It connects to nothing.
 * Run it with the jars of the lab's Beeline, and that file on stdin.
 */
public final class ParseUrl {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String url = json.readTree(line).get("url").asText();
      Map<String, Object> answer = new LinkedHashMap<>();
      answer.put("url", url);
      try {
        Utils.JdbcConnectionParams read = Utils.extractURLComponents(url, new Properties());
        answer.put("hosts", read.getSuppliedURLAuthority());
        answer.put("database", read.getDbName());
        answer.put("settings", new TreeMap<>(read.getSessionVars()));
        answer.put("configuration", new TreeMap<>(read.getHiveConfs()));
        answer.put("variables", new TreeMap<>(read.getHiveVars()));
      } catch (Exception refusal) {
        answer.put("refused", refusal.getMessage());
      }
      System.out.println(json.writeValueAsString(answer));
    }
  }
}
