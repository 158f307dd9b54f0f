import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hive.beeline.BeeLine;

/**
 * Runs Beeline's own class once per loopback connection, which spares each call the start of a JVM.
 * In: one argument a line, then an empty line. Out: lines that start with 1 (stdout), 2 (stderr) or x (exit code).
 */
public final class WarmBeeline {
  public static void main(String[] args) throws IOException {
    ServerSocket server = new ServerSocket(Integer.parseInt(args[0]), 50, InetAddress.getByName("127.0.0.1"));
    while (true) {
      Socket client = server.accept();
      new Thread(() -> serve(client)).start();
    }
  }

  private static void serve(Socket client) {
    try (Socket socket = client) {
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
      List<String> arguments = new ArrayList<>();
      for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
        arguments.add(line);
      }
      if (arguments.isEmpty()) return;
      OutputStream out = socket.getOutputStream();
      int status;
      try (BeeLine beeline = new BeeLine()) {
        beeline.setOutputStream(tagged('1', out));
        beeline.setErrorStream(tagged('2', out));
        status = beeline.begin(arguments.toArray(new String[0]), null);
      }
      out.write(("x" + status + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      e.printStackTrace();
    }
  }

  private static PrintStream tagged(char tag, OutputStream out) {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    return new PrintStream(new OutputStream() {
      @Override public void write(int next) throws IOException {
        if (line.size() == 0) line.write(tag);
        line.write(next);
        if (next == '\n') {
          synchronized (out) {
            line.writeTo(out);
          }
          line.reset();
        }
      }
    });
  }
}
