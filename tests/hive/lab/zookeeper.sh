#!/usr/bin/env bash
# A ZooKeeper for servers to register in. hive-lab sources this file.
: "${home:?this file is a part of hive-lab}" "${jdk:?}"

# The one that Hive $1 comes with, on port $2: 3.4.9 or 3.6.3. With kerberos=PORT it also takes that KDC's tickets,
# which a server with Kerberos needs in order to register.
start-zookeeper() {
  local java=(-Dzookeeper.admin.enableServer=false -Dzookeeper.jmx.log4j.disable=true -Dzookeeper.forceSync=no) kdc
  install "${1:?say 3 or 4}"
  prepare "${2:?say which port}"
  printf '%s\n' clientPortAddress=127.0.0.1 clientPort="$2" dataDir="$PWD/data" tickTime=6000 maxClientCnxns=0 > zoo.cfg
  if [[ -n ${3:-} ]]; then
    kdc=$home/run-${3#kerberos=}
    echo authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider >> zoo.cfg
    echo "Server { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true
      keyTab=\"$kdc/services.keytab\" principal=\"zookeeper/localhost\"; };" > jaas.conf
    java+=(-Djava.security.auth.login.config=jaas.conf -Djava.security.krb5.conf="$kdc/krb5.conf")
  fi
  launch "$2" "${java[@]}" -cp "$PWD:$(classpath "$1")" org.apache.zookeeper.server.ZooKeeperServerMain zoo.cfg
}

# Makes a server register in the ZooKeeper on port $1. If $2 is set, it is one of an active/passive pair.
use_zookeeper() {
  answers "$1" || { echo "no ZooKeeper is on port $1: run hive-lab start-zookeeper" >&2; exit 2; }
  settings+=(hive.server2.support.dynamic.service.discovery=true hive.zookeeper.quorum="localhost:$1")
  [[ -z $2 ]] || settings+=(hive.server2.active.passive.ha.enable=true)
}

# What a URL needs to find the servers. If $1 is set, it finds the leader.
discovering() {
  if [[ -n $1 ]]; then
    echo ';serviceDiscoveryMode=zooKeeperHA;zooKeeperNamespace=hs2ActivePassiveHA'
  else
    echo ';serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=hiveserver2'
  fi
}

# Whether a server that started before the one on port $2 is in the election of the ZooKeeper on port $1.
follows() {
  local port
  echo "$2" >> "$home/run-$1/candidates"
  while read -r port; do
    if [[ $port != "$2" ]] && answers "$port"; then return 0; fi
  done < "$home/run-$1/candidates"
  return 1
}
