-- Does what a user would on the query in the first line, and prints what Neovim then shows, as JSON.

local function wait(what, ready)
  assert(vim.wait(120000, ready, 20), "gave up waiting for " .. what)
end

local function hints()
  return vim.tbl_map(function(found)
    local hint = found.inlay_hint
    return { line = vim.fn.getline(hint.position.line + 1), label = hint.label }
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

local function use()
  local seen = { messages = {} }
  vim.lsp.handlers["window/showMessage"] = function(_, params)
    table.insert(seen.messages, params.message)
  end
  vim.ui.select = function(items, options, choose)
    seen.lenses = vim.tbl_map(options.format_item, items)
    choose(vim.iter(items):find(function(item)
      return options.format_item(item):find("Compute distribution")
    end))
  end

  wait("the lenses", function()
    return #vim.lsp.codelens.get({ bufnr = 0 }) > 0
  end)
  vim.api.nvim_win_set_cursor(0, { 1, 8 })
  vim.cmd.normal("grx")
  wait("the lens's answer", function()
    return #seen.messages > 0
  end)
  wait("the hints", function()
    seen.hints = hints()
    return #seen.hints >= 4
  end)

  vim.cmd.normal("K")
  wait("the hover", function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  local hover = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(hover, 0, -1, false), "\n")

  vim.fn.append("$", "fun broken x = (* 🎲 *) missing x")
  local errors
  wait("the error", function()
    errors = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
    return #errors > 0
  end)
  seen.underlined = vim.tbl_map(function(error)
    return vim.api.nvim_buf_get_text(0, error.lnum, error.col, error.end_lnum, error.end_col, {})[1]
  end, errors)

  vim.fn.setline("$", "fun typo limit x = x < limt")
  local function fix_typo(before_choice)
    vim.ui.select = function(items, options, choose)
      before_choice()
      choose(vim.iter(items):find(function(item)
        return options.format_item(item):find("Change to")
      end))
    end
    vim.fn.cursor(vim.fn.line("$"), 24)
    vim.lsp.buf.code_action()
  end
  local show_message = vim.lsp.handlers["window/showMessage"]
  vim.lsp.handlers["window/showMessage"] = function(_, params)
    seen.stale_message = params.message
  end
  fix_typo(function()
    vim.fn.append(vim.fn.line("$") - 1, "-- This comment must not be overwritten.")
  end)
  wait("the rejection of the stale action", function()
    return seen.stale_message ~= nil
  end)
  vim.lsp.handlers["window/showMessage"] = show_message
  seen.after_stale_action = vim.api.nvim_buf_get_lines(0, -3, -1, false)
  fix_typo(function() end)
  wait("the fix", function()
    return not vim.fn.getline("$"):find("limt")
  end)
  seen.after_current_action = vim.api.nvim_buf_get_lines(0, -3, -1, false)

  vim.fn.append("$", "fun caller = typo 1  ")
  vim.fn.cursor(vim.fn.line("$"), 21)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local response = client:request_sync("textDocument/signatureHelp", params, 120000, vim.api.nvim_get_current_buf())
  local help = assert(response.result, "no signature help")
  local lines, range = vim.lsp.util.convert_signature_help_to_markdown_lines(help, "luck")
  seen.active_parameter = range and lines[range[1] + 1]:sub(range[2] + 1, range[4])
  return seen
end

-- Scheduled, so that start-up has finished.
vim.schedule(function()
  local succeeded, seen = pcall(use)
  io.stdout:write(vim.json.encode(seen))
  vim.cmd(succeeded and "quitall!" or "cquit")
end)
