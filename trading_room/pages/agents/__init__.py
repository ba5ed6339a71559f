"""What the agents decided, the model calls behind it, and which models they use."""

from django.urls import path

from trading_room.pages.agents import calls, chain, decisions, providers

urlpatterns = [
    path("decisions/", decisions.timeline, name="decisions"),
    path("decisions/signals/<int:signal>/", decisions.timeline, name="signal"),
    path("cards/<int:number>/chain/", chain.behind, name="chain"),
    path("calls/", calls.index, name="calls"),
    path("calls/<int:number>/", calls.detail, name="call"),
    path("settings/models/", providers.overview, name="model_settings"),
    path("settings/models/chains/<slug:agent>/", providers.save_chain, name="model_chain"),
    path("settings/models/<slug:name>/", providers.save_provider, name="model_provider"),
]
