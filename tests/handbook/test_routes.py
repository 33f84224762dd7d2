"""An HTTP client's call is linked to the route that serves it, between any two languages."""

import pytest

from tests.project import likely

SERVERS = {
    "fastapi": (
        "api.py",
        'router = APIRouter(prefix="/api/firings")\n@router.post("/{id}/abort")\ndef stop(id): ...\n'
        '@router.get("/{id}/abort")\ndef other(id): ...\n',
    ),
    "flask": ("api.py", '@app.route("/api/firings/<int:id>/abort", methods=["POST"])\ndef stop(id): ...\n'),
    "django": ("urls.py", 'def stop(request, id): ...\nurlpatterns = [path("firings/<int:id>/abort/", stop)]\n'),
    "express": ("api.js", 'function stop(req, res) {}\napp.post("/api/firings/:id/abort", auth, stop);\n'),
    "nest": ("api.ts", '@Controller("api/firings")\nclass Firings {\n  @Post(":id/abort")\n  stop() {}\n}\n'),
    "net/http": (
        "api.go",
        'package a\nfunc stop(w, r) {}\nfunc serve() { mux.HandleFunc("POST /api/firings/{id}/abort", stop) }\n',
    ),
    "gin": (
        "api.go",
        'package a\nfunc stop(c) {}\nfunc serve() {\n g := r.Group("/api")\n g.POST("/firings/:id/abort", stop)\n}\n',
    ),
    "axum": (
        "src/main.rs",
        "fn stop() {}\nfn other() {}\n"
        'fn app() { Router::new().route("/api/firings/:id/abort", get(other).post(stop)); }',
    ),
    "actix": ("src/main.rs", '#[post("/api/firings/{id}/abort")]\nasync fn stop() {}\n'),
}
CLIENTS = {
    "fetch": ("web/a.ts", 'function halt(id) { fetch(`/api/firings/${id}/abort`, { method: "POST" }); }'),
    "axios": ("web/a.js", 'function halt(id, body) { axios.post(BASE + "/api/firings/" + id + "/abort", body); }'),
    "requests": (
        "client/a.py",
        'def halt(id):\n    url = f"{BASE}/api/firings/{id}/abort?now=1"\n    requests.post(url)\n',
    ),
    "go": (
        "client/a.go",
        "package b\nfunc halt(id int) {"
        ' http.NewRequest(http.MethodPost, fmt.Sprintf("%s/api/firings/%d/abort", b, id), nil) }',
    ),
    "reqwest": ("client/src/lib.rs", 'fn halt(id: u8) { client.post(format!("{base}/api/firings/{id}/abort")); }'),
}
STRANGERS = """
def elsewhere(): requests.post("https://kilns.example/api/firings/3/abort")
def longer(): requests.post("/api/firings/3/abort/later")
def key(table): table.get("abort")
"""
PAIRS = [*((server, "fetch") for server in SERVERS), *(("fastapi", client) for client in CLIENTS if client != "fetch")]


def project_of(make, server, client):
    return make({path: text.encode() for path, text in (SERVERS[server], CLIENTS[client], ("more.py", STRANGERS))})


@pytest.mark.parametrize(("server", "client"), PAIRS)
def test_a_request_calls_its_handler(make, server, client):
    project = project_of(make, server, client)
    assert [link for link in project.links("stop") if link.endswith("?")] == ["halt?"]
    if project.has("other"):
        assert "halt?" not in project.links("other")


@pytest.mark.parametrize("server", SERVERS)
def test_a_renamed_route_leaves_its_client_behind(make, server):
    project = project_of(make, server, "fetch").commit()
    project.replace(SERVERS[server][0], "abort", "cancel")
    assert likely(project.handbook.check_change()) == ["web/a.ts"]
    assert "halt?" not in project.links("stop")
    project.replace("web/a.ts", "abort", "cancel")
    assert "halt?" in project.links("stop")
    assert likely(project.handbook.check_change()) == []


def test_a_route_that_only_its_folders_declare(make):
    files = {
        "src/app/(shop)/api/carts/[id]/route.ts": "export async function GET() {}\nexport function DELETE() {}\n",
        "src/app/api/orders/route.ts": "export function GET() {}\n",
        "client.ts": "function load(id) { fetch(`/api/carts/${id}`) }\nfunction other() { fetch('/api/orders') }\n",
    }
    handbook, route = make(files, git=False).handbook, next(iter(files))
    assert [link["symbol"] for link in handbook.trace_symbol(f"{route}::GET", "callers")["links"]] == ["load"]
    assert handbook.trace_symbol(f"{route}::DELETE", "callers")["links"] == []
