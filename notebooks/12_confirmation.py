# %% [markdown]
# # The confirmation lot

# %% tags=["parameters"]
opening = 1

# %%
from mtlib.report.chapter import Chapter

chapter = Chapter("12_confirmation")
