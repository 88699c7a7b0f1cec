// The relations of pg_catalog that have no rows, because tarn has no such things. Clients read them
// all the same.
#include "catalog/pg/tables.h"

static const char index_statistics_layout[] =
    "relid oid, indexrelid oid, schemaname name, relname name, indexrelname name, "
    "idx_scan int8, idx_tup_read int8, idx_tup_fetch int8";

static const char index_io_layout[] =
    "relid oid, indexrelid oid, schemaname name, relname name, indexrelname name, "
    "idx_blks_read int8, idx_blks_hit int8";

const PgTable pg_empty_tables[] = {
    // Indexes and constraints
    {"pg_index", 2610,
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
     "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool, "
     "indisclustered bool, indisvalid bool, indcheckxmin bool, indisready bool, indislive bool, "
     "indisreplident bool, indkey int2vector, indcollation oidvector, indclass oidvector, "
     "indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree"},
    {"pg_indexes", 0,
     "schemaname name, tablename name, indexname name, tablespace name, indexdef text"},
    {"pg_constraint", 2606,
     "oid oid, conname name, connamespace oid, contype \"char\", condeferrable bool, "
     "condeferred bool, convalidated bool, conrelid oid, contypid oid, conindid oid, "
     "conparentid oid, confrelid oid, confupdtype \"char\", confdeltype \"char\", "
     "confmatchtype \"char\", conislocal bool, coninhcount int4, connoinherit bool, "
     "conkey int2[], confkey int2[], conpfeqop oid[], conppeqop oid[], conffeqop oid[], "
     "confdelsetcols int2[], conexclop oid[], conbin pg_node_tree"},
    {"pg_opclass", 2616,
     "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, opcfamily oid, "
     "opcintype oid, opcdefault bool, opckeytype oid"},
    {"pg_opfamily", 2753, "oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid"},
    {"pg_amop", 2602,
     "oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2, "
     "amoppurpose \"char\", amopopr oid, amopmethod oid, amopsortfamily oid"},
    {"pg_amproc", 2603,
     "oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2, "
     "amproc regproc"},
    {"pg_stat_all_indexes", 0, index_statistics_layout},
    {"pg_stat_user_indexes", 0, index_statistics_layout},
    {"pg_statio_all_indexes", 0, index_io_layout},
    {"pg_statio_user_indexes", 0, index_io_layout},

    // Other kinds of relations and types
    {"pg_inherits", 2611, "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"},
    {"pg_partitioned_table", 3350,
     "partrelid oid, partstrat \"char\", partnatts int2, partdefid oid, partattrs int2vector, "
     "partclass oidvector, partcollation oidvector, partexprs pg_node_tree"},
    {"pg_matviews", 0,
     "schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, "
     "ispopulated bool, definition text"},
    {"pg_sequence", 2224,
     "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, "
     "seqcache int8, seqcycle bool"},
    {"pg_sequences", 0,
     "schemaname name, sequencename name, sequenceowner name, data_type regtype, "
     "start_value int8, min_value int8, max_value int8, increment_by int8, cycle bool, "
     "cache_size int8, last_value int8"},
    {"pg_enum", 3501, "oid oid, enumtypid oid, enumsortorder float4, enumlabel name"},
    {"pg_range", 3541,
     "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid, "
     "rngcanonical regproc, rngsubdiff regproc"},
    {"pg_largeobject", 2613, "loid oid, pageno int4, data bytea"},
    {"pg_largeobject_metadata", 2995, "oid oid, lomowner oid, lomacl aclitem[]"},

    // Triggers, rules and policies
    {"pg_trigger", 2620,
     "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, "
     "tgenabled \"char\", tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, "
     "tgconstraint oid, tgdeferrable bool, tginitdeferred bool, tgnargs int2, tgattr int2vector, "
     "tgargs bytea, tgqual pg_node_tree, tgoldtable name, tgnewtable name"},
    {"pg_event_trigger", 3466,
     "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled \"char\", "
     "evttags text[]"},
    {"pg_rules", 0, "schemaname name, tablename name, rulename name, definition text"},
    {"pg_policy", 3256,
     "oid oid, polname name, polrelid oid, polcmd \"char\", polpermissive bool, polroles oid[], "
     "polqual pg_node_tree, polwithcheck pg_node_tree"},
    {"pg_policies", 0,
     "schemaname name, tablename name, policyname name, permissive text, roles name[], cmd text, "
     "qual text, with_check text"},

    // Extensions, foreign data and text search
    {"pg_extension", 3079,
     "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, "
     "extversion text, extconfig oid[], extcondition text[]"},
    {"pg_available_extensions", 0,
     "name name, default_version text, installed_version text, comment text"},
    {"pg_available_extension_versions", 0,
     "name name, version text, installed bool, superuser bool, trusted bool, relocatable bool, "
     "schema name, requires name[], comment text"},
    {"pg_foreign_data_wrapper", 2328,
     "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwacl aclitem[], "
     "fdwoptions text[]"},
    {"pg_foreign_server", 1417,
     "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text, "
     "srvacl aclitem[], srvoptions text[]"},
    {"pg_foreign_table", 3118, "ftrelid oid, ftserver oid, ftoptions text[]"},
    {"pg_user_mapping", 1418, "oid oid, umuser oid, umserver oid, umoptions text[]"},
    {"pg_user_mappings", 0,
     "umid oid, srvid oid, srvname name, umuser oid, usename name, umoptions text[]"},
    {"pg_conversion", 2607,
     "oid oid, conname name, connamespace oid, conowner oid, conforencoding int4, "
     "contoencoding int4, conproc regproc, condefault bool"},
    {"pg_transform", 3576,
     "oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc"},
    {"pg_ts_config", 3602, "oid oid, cfgname name, cfgnamespace oid, cfgowner oid, cfgparser oid"},
    {"pg_ts_config_map", 3603, "mapcfg oid, maptokentype int4, mapseqno int4, mapdict oid"},
    {"pg_ts_dict", 3600,
     "oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid, "
     "dictinitoption text"},
    {"pg_ts_parser", 3601,
     "oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, "
     "prsend regproc, prsheadline regproc, prslextype regproc"},
    {"pg_ts_template", 3764,
     "oid oid, tmplname name, tmplnamespace oid, tmplinit regproc, tmpllexize regproc"},

    // Labels, and what hangs on shared objects
    {"pg_shdescription", 2396, "objoid oid, classoid oid, description text"},
    {"pg_shdepend", 1214,
     "dbid oid, classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, "
     "deptype \"char\""},
    {"pg_seclabel", 3596, "objoid oid, classoid oid, objsubid int4, provider text, label text"},
    {"pg_shseclabel", 3592, "objoid oid, classoid oid, provider text, label text"},
    {"pg_seclabels", 0,
     "objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text, "
     "provider text, label text"},
    {"pg_db_role_setting", 2964, "setdatabase oid, setrole oid, setconfig text[]"},
    {"pg_default_acl", 826,
     "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype \"char\", defaclacl aclitem[]"},
    {"pg_init_privs", 3394,
     "objoid oid, classoid oid, objsubid int4, privtype \"char\", initprivs aclitem[]"},
    {"pg_parameter_acl", 6243, "oid oid, parname text, paracl aclitem[]"},

    // Statistics
    {"pg_stats", 0,
     "schemaname name, tablename name, attname name, inherited bool, null_frac float4, "
     "avg_width int4, n_distinct float4, most_common_vals anyarray, most_common_freqs float4[], "
     "histogram_bounds anyarray, correlation float4, most_common_elems anyarray, "
     "most_common_elem_freqs float4[], elem_count_histogram float4[]"},
    {"pg_statistic_ext", 3381,
     "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4, "
     "stxkeys int2vector, stxkind \"char\"[], stxexprs pg_node_tree"},
    {"pg_statistic_ext_data", 3429,
     "stxoid oid, stxdinherit bool, stxdndistinct pg_ndistinct, "
     "stxddependencies pg_dependencies, stxdmcv pg_mcv_list, stxdexpr pg_statistic[]"},
    {"pg_stat_user_functions", 0,
     "funcid oid, schemaname name, funcname name, calls int8, total_time float8, self_time float8"},

    // Kerberos
    {"pg_stat_gssapi", 0, "pid int4, gss_authenticated bool, principal text, encrypted bool"},

    // Locks and replication
    {"pg_locks", 0,
     "locktype text, database oid, relation oid, page int4, tuple int2, virtualxid text, "
     "transactionid xid, classid oid, objid oid, objsubid int2, virtualtransaction text, "
     "pid int4, mode text, granted bool, fastpath bool, waitstart timestamptz"},
    {"pg_prepared_xacts", 0,
     "transaction xid, gid text, prepared timestamptz, owner name, database name"},
    {"pg_publication", 6104,
     "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, "
     "pubdelete bool, pubtruncate bool, pubviaroot bool"},
    {"pg_publication_namespace", 6237, "oid oid, pnpubid oid, pnnspid oid"},
    {"pg_publication_rel", 6106,
     "oid oid, prpubid oid, prrelid oid, prqual pg_node_tree, prattrs int2vector"},
    {"pg_publication_tables", 0,
     "pubname name, schemaname name, tablename name, attnames name[], rowfilter text"},
    {"pg_subscription", 6100,
     "oid oid, subdbid oid, subskiplsn pg_lsn, subname name, subowner oid, subenabled bool, "
     "subbinary bool, substream bool, subtwophasestate \"char\", subdisableonerr bool, "
     "subconninfo text, subslotname name, subsynccommit text, subpublications text[]"},
    {"pg_subscription_rel", 6102, "srsubid oid, srrelid oid, srsubstate \"char\", srsublsn pg_lsn"},
    {"pg_replication_slots", 0,
     "slot_name name, plugin name, slot_type text, datoid oid, database name, temporary bool, "
     "active bool, active_pid int4, xmin xid, catalog_xmin xid, restart_lsn pg_lsn, "
     "confirmed_flush_lsn pg_lsn, wal_status text, safe_wal_size int8, two_phase bool"},
    {"pg_stat_replication", 0,
     "pid int4, usesysid oid, usename name, application_name text, client_addr inet, "
     "client_hostname text, client_port int4, backend_start timestamptz, backend_xmin xid, "
     "state text, sent_lsn pg_lsn, write_lsn pg_lsn, flush_lsn pg_lsn, replay_lsn pg_lsn, "
     "write_lag interval, flush_lag interval, replay_lag interval, sync_priority int4, "
     "sync_state text, reply_time timestamptz"},
    {"pg_stat_wal_receiver", 0,
     "pid int4, status text, receive_start_lsn pg_lsn, receive_start_tli int4, "
     "written_lsn pg_lsn, flushed_lsn pg_lsn, received_tli int4, last_msg_send_time timestamptz, "
     "last_msg_receipt_time timestamptz, latest_end_lsn pg_lsn, latest_end_time timestamptz, "
     "slot_name text, sender_host text, sender_port int4, conninfo text"},
    {0},
};
