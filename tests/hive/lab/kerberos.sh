#!/usr/bin/env bash
# The lab's KDC, for the realm LAB.TEST. hive-lab sources this file.
# Its folder has krb5.conf, dba.keytab, and services.keytab for hive/localhost, HTTP/localhost and zookeeper/localhost.
: "${home:?this file is a part of hive-lab}"

install_kerberos() { [[ -x $home/krb5/sbin/krb5kdc ]] || micromamba create -y -q -p "$home/krb5" -c conda-forge krb5 >&2; }

# Starts a KDC on port $1, in the current folder.
run_kdc() {
  local -x KRB5_CONFIG=$PWD/krb5.conf KRB5_KDC_PROFILE=$PWD/krb5.conf
  local sbin=$home/krb5/sbin services=({hive,HTTP,zookeeper}/localhost)
  install_kerberos
  if answers "$1"; then echo "port $1 is in use" >&2; exit 1; fi
  cat > krb5.conf << END
[libdefaults]
  default_realm = LAB.TEST
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
[realms]
  LAB.TEST = {
    kdc = 127.0.0.1:$1
    kdc_listen = 127.0.0.1:$1
    kdc_tcp_listen = 127.0.0.1:$1
    database_name = $PWD/principals
    key_stash_file = $PWD/stash
  }
END
  {
    "$sbin/kdb5_util" create -s -P lab
    {
      printf 'addprinc -randkey %s\n' dba "${services[@]}"
      echo 'ktadd -k dba.keytab dba'
      echo "ktadd -k services.keytab ${services[*]}"
    } | "$sbin/kadmin.local"
  } > kdc.log 2>&1 || { cat kdc.log >&2; exit 1; }
  spawn kdc "$1" "$sbin/krb5kdc" -n
}

start-kdc() {
  prepare "${1:?say which port}"
  run_kdc "$1"
}

# Puts a ticket of dba in the file $2, for the lifetime $3, and prints the variables with which a client finds it.
ticket() {
  local kdc=$home/run-${1:?say which port}
  local -x KRB5_CONFIG=$kdc/krb5.conf KRB5CCNAME
  KRB5CCNAME=FILE:$(realpath -m "${2:-$kdc/dba.ticket}")
  "$home/krb5/bin/kinit" -l "${3:-1d}" -kt "$kdc/dba.keytab" dba
  printf '%s\n' "KRB5_CONFIG=$KRB5_CONFIG" "KRB5CCNAME=$KRB5CCNAME"
}

# Makes the server in the current folder ask for tickets of the KDC whose folder is $1.
use_kerberos() {
  settings+=(
    hive.server2.authentication.kerberos.{principal=hive/_HOST@LAB.TEST,keytab="$1/services.keytab"}
    hive.server2.authentication.spnego.{principal=HTTP/_HOST@LAB.TEST,keytab="$1/services.keytab"}
  )
  java+=(-Djava.security.krb5.conf="$1/krb5.conf")
  # Reading any table asks for the name of whoever would renew its tokens.
  site_xml hadoop.security.authentication=kerberos yarn.resourcemanager.principal=hive/localhost@LAB.TEST > core-site.xml
}
