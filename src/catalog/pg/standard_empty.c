// The views of information_schema that have no rows, because tarn has no such things.
#include "catalog/pg/tables.h"

const PgTable standard_empty_tables[] = {
    // Keys
    {"key_column_usage", 0,
     "constraint_*, table_*, column_name name, ordinal_position int4, "
     "position_in_unique_constraint int4"},
    {"referential_constraints", 0,
     "constraint_*, unique_constraint_*, match_option varchar, update_rule varchar, "
     "delete_rule varchar"},
    {"constraint_column_usage", 0, "table_*, column_name name, constraint_*"},
    {"constraint_table_usage", 0, "table_*, constraint_*"},

    // Other kinds of objects
    {"sequences", 0,
     "sequence_*, data_type varchar, numeric_precision int4, numeric_precision_radix int4, "
     "numeric_scale int4, start_value varchar, minimum_value varchar, maximum_value varchar, "
     "increment varchar, cycle_option varchar(3)"},
    {"triggers", 0,
     "trigger_*, event_manipulation varchar, event_object_catalog name, "
     "event_object_schema name, event_object_table name, action_order int4, "
     "action_condition varchar, action_statement varchar, action_orientation varchar, "
     "action_timing varchar, action_reference_old_table name, action_reference_new_table name, "
     "action_reference_old_row name, action_reference_new_row name, created timestamptz"},
    {"triggered_update_columns", 0,
     "trigger_*, event_object_catalog name, event_object_schema name, event_object_table name, "
     "event_object_column name"},
    {"domains", 0,
     "domain_*, data_type varchar, character_maximum_length int4, character_octet_length int4, "
     "character_set_*, collation_*, numeric_precision int4, numeric_precision_radix int4, "
     "numeric_scale int4, datetime_precision int4, interval_type varchar, "
     "interval_precision int4, domain_default varchar, udt_*, scope_*, maximum_cardinality int4, "
     "dtd_identifier name"},
    {"domain_constraints", 0,
     "constraint_*, domain_*, is_deferrable varchar(3), initially_deferred varchar(3)"},
    {"column_domain_usage", 0, "domain_*, table_*, column_name name"},
    {"user_defined_types", 0,
     "user_defined_type_*, user_defined_type_category varchar, is_instantiable varchar(3), "
     "is_final varchar(3), ordering_form varchar, ordering_category varchar, ordering_routine_*, "
     "reference_type varchar, data_type varchar, character_maximum_length int4, "
     "character_octet_length int4, character_set_*, collation_*, numeric_precision int4, "
     "numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, "
     "interval_type varchar, interval_precision int4, source_dtd_identifier name, "
     "ref_dtd_identifier name"},
    {"attributes", 0,
     "udt_*, attribute_name name, ordinal_position int4, attribute_default varchar, "
     "is_nullable varchar(3), data_type varchar, character_maximum_length int4, "
     "character_octet_length int4, character_set_*, collation_*, numeric_precision int4, "
     "numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, "
     "interval_type varchar, interval_precision int4, attribute_udt_*, scope_*, "
     "maximum_cardinality int4, dtd_identifier name, is_derived_reference_attribute varchar(3)"},
    {"foreign_data_wrappers", 0,
     "foreign_data_wrapper_catalog name, foreign_data_wrapper_name name, "
     "authorization_identifier name, library_name varchar, foreign_data_wrapper_language varchar"},
    {"foreign_servers", 0,
     "foreign_server_catalog name, foreign_server_name name, foreign_data_wrapper_catalog name, "
     "foreign_data_wrapper_name name, foreign_server_type varchar, "
     "foreign_server_version varchar, authorization_identifier name"},
    {"foreign_tables", 0, "foreign_table_*, foreign_server_catalog name, foreign_server_name name"},
    {"foreign_table_options", 0, "foreign_table_*, option_name name, option_value varchar"},
    {"user_mappings", 0,
     "authorization_identifier name, foreign_server_catalog name, foreign_server_name name"},

    // Privileges on those
    {"routine_privileges", 0,
     "grantor name, grantee name, specific_*, routine_*, privilege_type varchar, "
     "is_grantable varchar(3)"},
    {"role_routine_grants", 0,
     "grantor name, grantee name, specific_*, routine_*, privilege_type varchar, "
     "is_grantable varchar(3)"},
    {"usage_privileges", 0,
     "grantor name, grantee name, object_*, object_type varchar, privilege_type varchar, "
     "is_grantable varchar(3)"},
    {"role_usage_grants", 0,
     "grantor name, grantee name, object_*, object_type varchar, privilege_type varchar, "
     "is_grantable varchar(3)"},
    {"udt_privileges", 0,
     "grantor name, grantee name, udt_*, privilege_type varchar, is_grantable varchar(3)"},
    {0},
};
