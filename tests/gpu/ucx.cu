// Two processes send each other blocks through UCX, whose caches outlive the blocks' owners.
#include "tests/gpu/check.cuh"

#include <csignal>
#include <map>
#include <mutex>
#include <random>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <ucm/api/ucm.h>
#include <ucp/api/ucp.h>
#include <unistd.h>
#include <vector>

enum { ROUNDS = 300 };

static int partner; // a socket
static ucp_context_h context;
static ucp_worker_h worker;
static ucp_ep_h endpoint;

static void start_ucx()
{
    ucp_params_t wanted = {UCP_PARAM_FIELD_FEATURES, UCP_FEATURE_TAG};
    ucp_worker_params_t defaults = {};
    OK(cudaFree(nullptr));
    OK(ucp_init(&wanted, nullptr, &context));
    OK(ucp_worker_create(context, &defaults, &worker));
}

static void connect_to_partner()
{
    ucp_address_t *own = nullptr;
    size_t length = 0;
    static char other[65536];
    OK(ucp_worker_get_address(worker, &own, &length));
    OK(write(partner, own, length) <= 0 || read(partner, other, sizeof other) <= 0);
    ucp_ep_params_t wanted = {UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, (ucp_address_t *)other};
    OK(ucp_ep_create(worker, &wanted, &endpoint));
}

static void finish(ucs_status_ptr_t request)
{
    OK(UCS_PTR_IS_ERR(request));
    if (!request)
        return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS)
        ucp_worker_progress(worker);
    OK(ucp_request_check_status(request));
    ucp_request_free(request);
}

static void meet_partner()
{
    char byte = 0;
    OK(write(partner, &byte, 1) != 1);
    while (recv(partner, &byte, 1, MSG_DONTWAIT) < 0)
        ucp_worker_progress(worker);
}

static void stop_ucx()
{
    ucp_request_param_t defaults = {};
    meet_partner();
    finish(ucp_ep_close_nbx(endpoint, &defaults));
    meet_partner();
    ucp_worker_destroy(worker);
    ucp_cleanup(context);
}

// The device memory that UCX's caches have been told of: each range's start and end.
// The map is never destroyed, because UCX still reports frees while the process exits.
static auto &ranges = *new std::map<char *, char *>;
static std::mutex ranges_lock; // the pool's own thread frees memory too

// A range that overlaps another shows that UCX has missed a free, and has stale entries.
static void track(ucm_event_type_t type, ucm_event_t *event, void *)
{
    std::lock_guard<std::mutex> guard(ranges_lock);
    char *start = static_cast<char *>(event->mem_type.address);
    char *end = start + event->mem_type.size;
    if (type == UCM_EVENT_MEM_TYPE_FREE) {
        ranges.erase(start);
        return;
    }
    auto next = ranges.lower_bound(end);
    OK(next != ranges.begin() && std::prev(next)->second > start);
    ranges[start] = end;
}

static bool ucx_knows_all_of(char *start, size_t size)
{
    std::lock_guard<std::mutex> guard(ranges_lock);
    auto next = ranges.upper_bound(start);
    return next != ranges.begin() && std::prev(next)->second >= start + size;
}

struct Block {
    bool is_pinned;
    size_t size;
    char *bytes = nullptr;

    Block(bool is_pinned, size_t size) : is_pinned(is_pinned), size(size)
    {
        OK(is_pinned ? cudaMallocHost(&bytes, size) : cudaMalloc(&bytes, size));
        OK(!is_pinned && !ucx_knows_all_of(bytes, size));
    }
    ~Block()
    {
        OK(is_pinned ? cudaFreeHost(bytes) : cudaFree(bytes));
    }
};

static void send_pattern(const Block &block, char value)
{
    ucp_request_param_t defaults = {};
    OK(cudaMemset(block.bytes, value, block.size));
    OK(cudaDeviceSynchronize());
    finish(ucp_tag_send_nbx(endpoint, block.bytes, block.size, 1, &defaults));
}

static void receive_pattern(const Block &block, char value)
{
    ucp_request_param_t defaults = {};
    std::vector<char> copy(block.size);
    finish(ucp_tag_recv_nbx(worker, block.bytes, block.size, 1, ~0, &defaults));
    OK(cudaMemcpy(copy.data(), block.bytes, block.size, cudaMemcpyDefault));
    OK(copy != std::vector<char>(block.size, value));
}

// A device block that UCX has sent goes back to the driver, so others are freed for it to reuse.
// The sizes differ within a few classes: a block's next owner often asks for more than its last.
static void exchange(bool starts)
{
    std::mt19937 random(1);
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = size_t(256) << random() % 4 * 5;
        size += random() % (size / 2);
        bool pinned[] = {random() % 4 == 0, random() % 4 == 0};
        for (size_t scratch : {size - 100, size + size / 3})
            Block(false, scratch);
        Block block(pinned[starts], size);
        (round % 2 == starts ? send_pattern : receive_pattern)(block, char(round));
    }
}

int main()
{
    int sockets[2];
    OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
    pid_t child = fork();
    partner = sockets[child == 0];
    close(sockets[child != 0]);
    OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
    alarm(30);

    start_ucx();
    OK(ucm_set_event_handler(UCM_EVENT_MEM_TYPE_ALLOC | UCM_EVENT_MEM_TYPE_FREE, 1000, track,
                             nullptr));
    ranges.clear(); // UCX begins with a guess at what exists already
    connect_to_partner();
    exchange(child == 0);
    stop_ucx();

    int child_status = 0;
    OK(child > 0 && (waitpid(child, &child_status, 0) != child || child_status != 0));
    if (child > 0)
        printf("%d blocks arrived whole\n", ROUNDS);
}
