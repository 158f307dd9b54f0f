import com.sun.jersey.api.json.JSONJAXBContext;
import java.io.*;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.xml.bind.JAXBContext;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.api.protocolrecords.*;
import org.apache.hadoop.yarn.server.api.records.*;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.*;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.webapp.JAXBContextResolver;
import org.apache.hadoop.yarn.server.resourcemanager.webapp.dao.*;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Asks YARN's own ResourceManager how many AMs it starts. The nodes are only registered, and nothing is launched.
 * The ResourceManager is initialised but its servers are never started, so nothing listens. Its events are handled
 * on this thread, so no answer depends on timing. Each line on stdin gets one line of answer:
 *   start FOLDER                        a new ResourceManager, with that folder's XML files
 *   nodes COUNT MB CORES
 *   daemons QUEUE USER COUNT MB         one application with a 1 GiB AM, and at most one container to a node
 *   ams QUEUE USER COUNT MB CORES       one after the other, until one does not start
 *   get KEY                             a setting, as Hadoop reads it
 *   scheduler                           the JSON of /ws/v1/cluster/scheduler
 * `daemons` and `ams` answer how many were started, and why no more. An exception is answered with `failed`.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class YarnOracle extends ResourceManager {
  private final ConcurrentLinkedQueue<Event> events = new ConcurrentLinkedQueue<>();
  private final Map<Class, List<EventHandler>> handlers = new HashMap<>();
  /** Each node's last response. */
  private final Map<NodeId, Integer> nodes = new LinkedHashMap<>();

  @Override protected Dispatcher createDispatcher() {
    return new Dispatcher() {
      @Override public EventHandler<Event> getEventHandler() { return events::add; }

      @Override public void register(Class<? extends Enum> type, EventHandler handler) {
        handlers.computeIfAbsent(type, key -> new ArrayList<>()).add(handler);
      }
    };
  }

  @Override protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
    return event -> getResourceScheduler().handle(event);
  }

  @Override protected ApplicationMasterLauncher createAMLauncher() {
    return new ApplicationMasterLauncher(getRMContext()) {
      @Override public void handle(AMLauncherEvent event) {}
    };
  }

  private void handleEvents() {
    for (Event event; (event = events.poll()) != null; )
      for (EventHandler handler : handlers.getOrDefault(event.getType().getDeclaringClass(), Collections.emptyList()))
        handler.handle(event);
  }

  private static YarnOracle start(String folder) throws Exception {
    URL[] path = {new File(folder).toURI().toURL()};
    Thread.currentThread().setContextClassLoader(new URLClassLoader(path, YarnOracle.class.getClassLoader()));
    YarnConfiguration conf = new YarnConfiguration();
    // What the last ResourceManager left in static fields.
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.shutdown();
    YarnAuthorizationProvider.destroy();
    ResourceUtils.resetResourceTypes(conf);

    YarnOracle yarn = new YarnOracle();
    yarn.init(conf);
    NullRMStateStore store = new NullRMStateStore() {
      @Override protected EventHandler getRMStateStoreEventHandler() { return rmStateStoreEventHandler; }
    };
    store.init(conf);
    yarn.setRMStateStore(store);
    yarn.getRMContext().getContainerTokenSecretManager().rollMasterKey();
    yarn.getRMContext().getNMTokenSecretManager().rollMasterKey();
    yarn.getRMContext().getAMRMTokenSecretManager().start();
    return yarn;
  }

  private String addNodes(int count, int mb, int cores) throws Exception {
    for (int i = 0; i < count; i++) {
      NodeId id = NodeId.newInstance("127.0.0.1", nodes.size() + 1);
      RegisterNodeManagerRequest request = Records.newRecord(RegisterNodeManagerRequest.class);
      request.setNodeId(id);
      request.setResource(Resource.newInstance(mb, cores));
      request.setNMVersion("lab");
      getResourceTrackerService().registerNodeManager(request);
      handleEvents();
      nodes.put(id, 0);
    }
    return String.valueOf(nodes.size());
  }

  private void heartbeat(NodeId node) throws Exception {
    NodeStatus status = NodeStatus.newInstance(node, nodes.get(node), new ArrayList<>(), new ArrayList<>(),
        NodeHealthStatus.newInstance(true, "", 0), null, null, null);
    NodeHeartbeatRequest request = NodeHeartbeatRequest.newInstance(status,
        getRMContext().getContainerTokenSecretManager().getCurrentKey(),
        getRMContext().getNMTokenSecretManager().getCurrentKey(), null);
    nodes.put(node, getResourceTrackerService().nodeHeartbeat(request).getResponseId());
    handleEvents();
  }

  private Collection<RMContainer> containers(RMApp app) {
    RMAppAttempt attempt = app.getCurrentAppAttempt();
    SchedulerAppReport report = attempt == null ? null : getResourceScheduler().getSchedulerAppInfo(attempt.getAppAttemptId());
    return report == null ? Collections.emptyList() : report.getLiveContainers();
  }

  /** Throws with YARN's reason if the AM does not start. */
  private RMApp startAm(String queue, String user, Resource size) throws Exception {
    RMApp app = UserGroupInformation.createRemoteUser(user).doAs((PrivilegedExceptionAction<RMApp>) () -> {
      ApplicationId id = getClientRMService().getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
      getClientRMService().submitApplication(SubmitApplicationRequest.newInstance(ApplicationSubmissionContext.newInstance(
          id, "lab", queue, Priority.newInstance(0), Records.newRecord(ContainerLaunchContext.class), false, true, 1, size)));
      return getRMContext().getRMApps().get(id);
    });
    handleEvents();
    for (int round = 0; round < 3; round++) {
      for (NodeId node : nodes.keySet()) {
        heartbeat(node);
        if (!containers(app).isEmpty()) return app;
      }
    }
    throw new IOException(app.getDiagnostics().toString());
  }

  private String startAms(String queue, String user, int count, int mb, int cores) {
    for (int started = 0; started < count; started++) {
      try {
        startAm(queue, user, Resource.newInstance(mb, cores));
      } catch (Exception refusal) {
        return started + " " + cause(refusal);
      }
    }
    return String.valueOf(count);
  }

  private String startDaemons(String queue, String user, int count, int mb) throws Exception {
    RMApp app;
    try {
      app = startAm(queue, user, Resource.newInstance(1024, 1));
    } catch (Exception refusal) {
      return "0 " + cause(refusal);
    }
    // The scheduler itself would make the containers smaller. It is the AMs' server that refuses them.
    if (mb > getResourceScheduler().getMaximumResourceCapability().getMemorySize()) return "0 above the maximum allocation";
    for (NodeId node : nodes.keySet()) {
      boolean hasRoom = getResourceScheduler().getNodeReport(node).getAvailableResource().getMemorySize() >= mb;
      if (!hasRoom || containers(app).size() > count) continue;
      ResourceRequest one = ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, Resource.newInstance(mb, 1), 1);
      getResourceScheduler().allocate(app.getCurrentAppAttempt().getAppAttemptId(), new ArrayList<>(Arrays.asList(one)),
          null, new ArrayList<>(), null, null, new ContainerUpdates());
      heartbeat(node);
    }
    return String.valueOf(containers(app).size() - 1);
  }

  /** As RMWebServices makes it, and Jersey writes it. */
  private String schedulerJson() throws Exception {
    CapacityScheduler scheduler = (CapacityScheduler) getResourceScheduler();
    SchedulerTypeInfo info = new SchedulerTypeInfo(new CapacitySchedulerInfo(scheduler.getRootQueue(), scheduler));
    JAXBContext context = new JAXBContextResolver().getContext(SchedulerTypeInfo.class);
    StringWriter json = new StringWriter();
    JSONJAXBContext.getJSONMarshaller(context.createMarshaller(), context).marshallToJSON(info, json);
    return json.toString();
  }

  private String answer(String[] word) throws Exception {
    switch (word[0]) {
      case "nodes": return addNodes(number(word[1]), number(word[2]), number(word[3]));
      case "daemons": return startDaemons(word[1], word[2], number(word[3]), number(word[4]));
      case "ams": return startAms(word[1], word[2], number(word[3]), number(word[4]), number(word[5]));
      case "get": return getConfig().get(word[1]);
      case "scheduler": return schedulerJson();
      default: throw new IllegalArgumentException("there is no command " + word[0]);
    }
  }

  private static int number(String word) { return Integer.parseInt(word); }

  private static String cause(Throwable failure) {
    while (failure.getCause() != null) failure = failure.getCause();
    return failure.toString().replace('\n', ' ');
  }

  private static void answerEachLine() throws IOException {
    org.apache.log4j.LogManager.getLoggerRepository().setThreshold(org.apache.log4j.Level.OFF);
    DefaultMetricsSystem.setMiniClusterMode(true);
    PrintStream out = new PrintStream(System.out, true, "UTF-8");
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    YarnOracle yarn = null;
    for (String line; (line = lines.readLine()) != null; ) {
      String[] word = line.trim().split(" +");
      try {
        if (word[0].equals("start")) {
          if (yarn != null) yarn.getRMContext().getAMRMTokenSecretManager().stop();
          yarn = null;
          yarn = start(line.trim().substring("start ".length()));
          out.println("started");
        } else {
          out.println(yarn == null ? "failed there is no ResourceManager" : yarn.answer(word));
        }
      } catch (Exception failure) {
        out.println("failed " + cause(failure));
      }
    }
  }

  public static void main(String[] arguments) {
    try {
      answerEachLine();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }
}
