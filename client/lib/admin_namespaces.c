#include "client/lib/admin.h"

static basalt_status submit(basalt_client *client, const char *method, const basalt_namespace *description,
                            basalt_error *err) {
    if (description->name == NULL) return basalt_fail(err, BASALT_INVALID, "namespace has no name");
    basalt_arena arena = {0};
    Pb__NamespaceDescriptor space = PB__NAMESPACE_DESCRIPTOR__INIT;
    BASALT_SET(&space, name, basalt_bytes_of(basalt_text(description->name)));
    space.n_configuration = description->configuration_count;
    space.configuration = basalt_encode_pairs(&arena, description->configuration, space.n_configuration);
    Pb__NamespaceRequest request = PB__NAMESPACE_REQUEST__INIT;
    request.space = &space;
    basalt_status rc = basalt_master_run(client, method, &request.base, err);
    basalt_arena_free(&arena);
    return rc;
}

basalt_status basalt_create_namespace(basalt_client *client, const basalt_namespace *description,
                                      basalt_error *err) {
    return submit(client, "CreateNamespace", description, err);
}

basalt_status basalt_alter_namespace(basalt_client *client, const basalt_namespace *description,
                                     basalt_error *err) {
    return submit(client, "ModifyNamespace", description, err);
}

static Pb__NamespaceNameRequest request_naming(const char *name) {
    Pb__NamespaceNameRequest request = PB__NAMESPACE_NAME_REQUEST__INIT;
    BASALT_SET(&request, name, basalt_bytes_of(basalt_text(name)));
    return request;
}

basalt_status basalt_drop_namespace(basalt_client *client, const char *name, basalt_error *err) {
    Pb__NamespaceNameRequest request = request_naming(name);
    return basalt_master_run(client, "DeleteNamespace", &request.base, err);
}

basalt_status basalt_describe_namespace(basalt_client *client, const char *name,
                                        basalt_namespace **description, basalt_error *err) {
    *description = NULL;
    Pb__NamespaceNameRequest request = request_naming(name);
    basalt_call *call;
    basalt_status rc = basalt_master_ask(client, "GetNamespaceDescriptor", &request.base,
                                         &pb__get_namespace_descriptor_response__descriptor, &call, err);
    if (rc != BASALT_OK) return rc;
    const Pb__GetNamespaceDescriptorResponse *response = basalt_unary_response(call);
    const Pb__NamespaceDescriptor *space = response->space;
    basalt_arena *arena;
    *description = basalt_answer_new(sizeof **description, &arena);
    **description = (basalt_namespace){
        .name = basalt_arena_text(arena, basalt_slice_of_bytes(space->name)),
        .configuration = basalt_answer_pairs(arena, space->configuration, space->n_configuration),
        .configuration_count = space->n_configuration,
    };
    basalt_call_free(call);
    return BASALT_OK;
}

basalt_status basalt_list_namespaces(basalt_client *client, basalt_names **namespaces, basalt_error *err) {
    *namespaces = NULL;
    Pb__Empty request = PB__EMPTY__INIT;
    basalt_call *call;
    basalt_status rc = basalt_master_ask(client, "ListNamespaces", &request.base,
                                         &pb__list_namespaces_response__descriptor, &call, err);
    if (rc != BASALT_OK) return rc;
    const Pb__ListNamespacesResponse *response = basalt_unary_response(call);
    basalt_arena *arena;
    const char **slots;
    *namespaces = basalt_names_new(response->n_names, &arena, &slots);
    for (size_t i = 0; i < response->n_names; i++) {
        slots[i] = basalt_arena_text(arena, basalt_slice_of_bytes(response->names[i]));
    }
    basalt_names_sort(slots, response->n_names);
    basalt_call_free(call);
    return BASALT_OK;
}

basalt_status basalt_list_namespace_tables(basalt_client *client, const char *name, basalt_names **tables,
                                           basalt_error *err) {
    Pb__NamespaceNameRequest request = request_naming(name);
    return basalt_master_list_tables(client, "ListTableNamesByNamespace", &request.base, false, tables, err);
}
